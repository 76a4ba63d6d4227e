package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// socket is a connection that spends one send and one receive on a small exchange.
//
// A plain Write and Read take three system calls, because the first read finds
// nothing yet. A socket holds the request back and sends it from inside the
// Read that follows, where the poller is already armed, so it can wait without
// looking first. It sits below TLS, which gains in the same way.
//
// One goroutine may read while another writes, unless hold is in use.
type socket struct {
	net.Conn
	raw syscall.RawConn // nil where the descriptor cannot be used directly

	// deadline bounds reads. The timer behind it is moved only when it fires,
	// so an exchange that ends in time never touches it.
	deadline time.Duration
	armed    bool
	// nap, unless zero, makes that timer fire early. Waiting without looking
	// first misses a FIN that came before the request, and a server that goes
	// on reading sends nothing after it. The look that follows a nap finds it.
	// Naps double, so a lasting connection pays for one in each longestNap.
	nap time.Duration

	beforeRead func()

	holding bool
	held    []byte
	polling bool

	// A callback's arguments and results live here, so that no call allocates.
	reading, writing transfer
	onReadable       func(fd uintptr) bool
	onWritable       func(fd uintptr) bool
}

type transfer struct {
	buf  []byte
	skip int // bytes to drop in place of reading into buf
	n    int
	err  error
}

// errNothingYet is temporary, so TLS takes no harm from it.
var errNothingYet = os.ErrDeadlineExceeded

func newSocket(conn net.Conn) *socket {
	s := &socket{Conn: conn}
	if direct, ok := conn.(syscall.Conn); ok && canUseDescriptors {
		s.raw, _ = direct.SyscallConn() // without it, the plain path serves
		s.onReadable, s.onWritable = s.readable, s.writable
	}
	return s
}

// setDeadline bounds the reads that follow.
func (s *socket) setDeadline(deadline time.Duration) {
	s.deadline = deadline
	if !s.armed {
		s.armed = true
		s.arm()
	}
}

func (s *socket) arm() {
	const longestNap = 2 * time.Second
	wake := s.deadline
	if s.nap > 0 {
		wake, s.nap = min(wake, Now()+s.nap), min(2*s.nap, longestNap)
	}
	_ = s.SetReadDeadline(epoch.Add(wake)) // fails only once closed, which the read reports
}

// hold writes a small request to w, which leads to s, and sends it with the next Read.
func (s *socket) hold(w io.Writer, request []byte) error {
	s.holding = s.raw != nil
	_, err := w.Write(request)
	s.holding = false
	return err
}

// quiet reports whether r, which leads to s, is still open and has nothing to say.
func (s *socket) quiet(r io.Reader, scratch []byte) bool {
	if s.raw == nil {
		return true
	}
	s.polling = true
	n, err := r.Read(scratch)
	s.polling = false
	return n == 0 && errors.Is(err, errNothingYet)
}

func (s *socket) Read(p []byte) (int, error) {
	if s.beforeRead != nil {
		s.beforeRead()
	}
	return s.read(p, 0)
}

// canSkip reports whether the kernel can drop received bytes without copying them.
func (s *socket) canSkip() bool {
	_, tcp := s.Conn.(*net.TCPConn)
	return canSkipInKernel && tcp && s.raw != nil
}

// skip drops up to n received bytes.
func (s *socket) skip(n int) (int, error) { return s.read(nil, n) }

func (s *socket) read(p []byte, skip int) (int, error) {
	for {
		n, err := s.readOnce(p, skip)
		if err == nil || s.polling && s.reading.err != nil || !errors.Is(err, os.ErrDeadlineExceeded) || Now() >= s.deadline {
			return n, err
		}
		s.arm()
	}
}

func (s *socket) readOnce(p []byte, skip int) (int, error) {
	if s.raw == nil {
		return s.Conn.Read(p)
	}
	s.reading = transfer{buf: p, skip: skip}
	err := s.raw.Read(s.onReadable)
	s.reading.buf = nil
	if err != nil {
		return 0, err
	}
	if len(s.held) == 0 || s.reading.err != nil {
		return s.reading.n, s.reading.err
	}
	// The kernel took only part of the request.
	_ = s.SetWriteDeadline(epoch.Add(s.deadline))
	_, err = s.Conn.Write(s.held)
	_ = s.SetWriteDeadline(time.Time{})
	if s.held = s.held[:0]; err != nil {
		return 0, err
	}
	return s.readOnce(p, skip)
}

// readable returns false to wait until there is something to read.
func (s *socket) readable(fd uintptr) bool {
	t := &s.reading
	if len(s.held) > 0 {
		n, errno := send(fd, s.held)
		if errno == 0 || errno == syscall.EAGAIN {
			s.held = s.held[:copy(s.held, s.held[n:])]
			return len(s.held) > 0
		}
		// The peer has gone. What it said before it went explains more than the failed send.
		s.held = s.held[:0]
	}
	n, errno := receive(fd, t.buf, t.skip)
	switch {
	case errno == syscall.EAGAIN && !s.polling:
		return false
	case errno == syscall.EAGAIN:
		t.err = errNothingYet
	case errno != 0:
		t.err = os.NewSyscallError("read", errno)
	case n == 0:
		t.err = io.EOF
	}
	t.n = n
	return true
}

func (s *socket) Write(p []byte) (int, error) {
	switch {
	case s.holding:
		s.held = append(s.held, p...)
		return len(p), nil
	case s.raw == nil || len(p) > smallRequest:
		return s.Conn.Write(p)
	}
	s.writing = transfer{buf: p}
	if err := s.raw.Write(s.onWritable); err != nil {
		return s.writing.n, err
	}
	return s.writing.n, s.writing.err
}

func (s *socket) writable(fd uintptr) bool {
	for t := &s.writing; t.n < len(t.buf); {
		n, errno := send(fd, t.buf[t.n:])
		if errno == syscall.EAGAIN {
			return false
		}
		if t.n += n; errno != 0 {
			t.err = os.NewSyscallError("write", errno)
			break
		}
	}
	return true
}
