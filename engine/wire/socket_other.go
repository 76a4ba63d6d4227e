//go:build !unix

package wire

import "syscall"

// Windows completes reads rather than polling for them, so sockets take the plain path.
const (
	canUseDescriptors = false
	canSkipInKernel   = false
)

func send(uintptr, []byte) (int, syscall.Errno) { return 0, syscall.EINVAL }

func receive(uintptr, []byte, int) (int, syscall.Errno) { return 0, syscall.EINVAL }
