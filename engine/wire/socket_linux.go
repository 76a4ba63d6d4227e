//go:build amd64 || arm64

package wire

import (
	"syscall"
	"unsafe"
)

const (
	canUseDescriptors = true
	canSkipInKernel   = true
)

// The descriptor never blocks, so the scheduler need not hear of these calls.
// sendto and recvfrom also bypass the file layer that write and read go through.

func send(fd uintptr, p []byte) (int, syscall.Errno) {
	return call(syscall.SYS_SENDTO, fd, p, len(p), syscall.MSG_NOSIGNAL)
}

func receive(fd uintptr, p []byte, skip int) (int, syscall.Errno) {
	if skip > 0 {
		// On TCP, MSG_TRUNC discards in place of copying: see tcp(7).
		return call(syscall.SYS_RECVFROM, fd, nil, skip, syscall.MSG_TRUNC)
	}
	return call(syscall.SYS_RECVFROM, fd, p, len(p), 0)
}

func call(trap, fd uintptr, p []byte, size int, flags uintptr) (int, syscall.Errno) {
	for {
		//nolint:gosec // the pointer is converted within the call, which keeps p alive and in place
		n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(size), flags, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != syscall.EINTR {
			return 0, errno
		}
	}
}
