package load

import "syscall"

// reserveDescriptors grows the process's table of descriptors ahead of the load.
// Linux holds up whoever makes it double, for tens of milliseconds each time.
func reserveDescriptors(n int) {
	const others = 32
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	highest := min(uint64(n+others), limit.Cur-1)
	if fd, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(syscall.Stderr), syscall.F_DUPFD_CLOEXEC, uintptr(highest)); errno == 0 {
		_ = syscall.Close(int(fd))
	}
}
