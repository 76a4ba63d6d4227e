//go:build unix && !(linux && (amd64 || arm64))

package wire

import (
	"errors"
	"syscall"
)

const (
	canUseDescriptors = true
	canSkipInKernel   = false
)

func send(fd uintptr, p []byte) (int, syscall.Errno) { return call(syscall.Write, fd, p) }

func receive(fd uintptr, p []byte, _ int) (int, syscall.Errno) { return call(syscall.Read, fd, p) }

func call(transfer func(int, []byte) (int, error), fd uintptr, p []byte) (int, syscall.Errno) {
	for {
		n, err := transfer(int(fd), p)
		if errno, _ := errors.AsType[syscall.Errno](err); errno != syscall.EINTR {
			return max(n, 0), errno
		}
	}
}
