package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"syscall"

	"perflab/analysis/result"
)

// failure is an error whose cause was known where it arose.
type failure struct {
	cause result.Failure
	err   error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

func failf(cause result.Failure, format string, args ...any) error {
	return &failure{cause, fmt.Errorf(format, args...)}
}

var errTimeout = failf(result.FailTimeout, "no complete reply within the timeout")

// Winsock numbers its errors apart from the constants in package syscall.
const (
	wsaTooManyFiles syscall.Errno = 10024
	wsaAddrInUse    syscall.Errno = 10048
	wsaAborted      syscall.Errno = 10053
	wsaReset        syscall.Errno = 10054
	wsaNoBuffers    syscall.Errno = 10055
	wsaRefused      syscall.Errno = 10061
)

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// classify reduces err to one of the fixed causes. answered says whether part of the reply had come.
func classify(err error, answered bool) result.Failure {
	if isAny(err, syscall.EMFILE, syscall.ENFILE, wsaTooManyFiles) {
		return result.FailDescriptors
	}
	if known, ok := errors.AsType[*failure](err); ok {
		return known.cause
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return result.FailCertificate
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case isAny(err, os.ErrDeadlineExceeded, context.DeadlineExceeded):
		return result.FailTimeout
	case isAny(err, syscall.ECONNREFUSED, wsaRefused, syscall.ENOENT):
		return result.FailRefused
	case isAny(err, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, wsaAddrInUse, wsaNoBuffers):
		return result.FailPorts
	case answered:
		return result.FailCutShort
	case op != nil && op.Op == "remote error":
		// Under TLS 1.3 a server rejects a client's certificate after the handshake has returned.
		return result.FailHandshake
	case isAny(err, syscall.ECONNRESET, syscall.EPIPE, syscall.ECONNABORTED, wsaReset, wsaAborted):
		return result.FailReset
	case op != nil && op.Op == "dial":
		return result.FailUnreachable
	case isAny(err, io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, context.Canceled):
		return result.FailClosed
	default:
		return result.FailBadResponse
	}
}
