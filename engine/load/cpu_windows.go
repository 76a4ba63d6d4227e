package load

import (
	"syscall"
	"time"
)

// processCPU is the CPU time that this process has used, in user and kernel mode.
func processCPU() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess() // a constant handle, for which neither call fails
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user)
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(kernel)+ticks(user)) * 100
}
