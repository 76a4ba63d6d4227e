//go:build unix

package load

import (
	"syscall"
	"time"
)

// processCPU is the CPU time that this process has used, in user and kernel mode.
func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
