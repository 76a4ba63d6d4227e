package wire

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"perflab/analysis/result"
)

const (
	// fallbackDelay is how long an address gets before the next one is tried beside it (RFC 8305).
	fallbackDelay = 250 * time.Millisecond
	// penalty is how long an address that failed stays at the back of the rota.
	penalty = 5 * time.Second
)

// reach opens a byte stream that leads to origin.
func (c *Client) reach(ctx context.Context, origin Origin, x *Exchange) (net.Conn, error) {
	switch {
	case c.UnixSocket != "":
		start := Now()
		conn, err := new(net.Dialer).DialContext(ctx, "unix", c.UnixSocket)
		x.Connect += Now() - start
		return conn, err
	case c.Proxy != nil:
		return c.reachByProxy(ctx, origin, x)
	default:
		return c.dial(ctx, origin, x)
	}
}

// Dial connects to origin without TLS, for a protocol that is not spoken here.
func (c *Client) Dial(ctx context.Context, origin Origin) (net.Conn, error) {
	return c.reach(ctx, origin, new(Exchange))
}

// dial looks the host up afresh and connects to one of its addresses.
func (c *Client) dial(ctx context.Context, origin Origin, x *Exchange) (net.Conn, error) {
	addrs, err := c.addresses(ctx, origin, x)
	if err != nil {
		return nil, err
	}
	start := Now()
	conn, err := c.race(ctx, origin, c.rota.order(addrs))
	if err == nil {
		x.Connect += Now() - start
	}
	return conn, err
}

func (c *Client) addresses(ctx context.Context, origin Origin, x *Exchange) ([]netip.Addr, error) {
	if addrs, ok := c.Resolve[strings.ToLower(origin.Address())]; ok {
		return addrs, nil
	}
	if addrs, ok := KnownAddresses(origin.Host); ok {
		return addrs, nil
	}
	start := Now()
	addrs, err := c.network.Lookup(ctx, origin.Host)
	if err != nil || len(addrs) == 0 {
		reason := "no such host"
		if lookup, ok := errors.AsType[*net.DNSError](err); ok {
			reason = lookup.Err
		}
		if strings.Contains(reason, syscall.EMFILE.Error()) { // a DNSError keeps only the text
			return nil, syscall.EMFILE
		}
		return nil, failf(result.FailDNS, "%s does not resolve: %s", origin.Host, reason)
	}
	x.DNS += Now() - start
	return addrs, nil
}

// KnownAddresses gives the addresses of a host that needs no lookup: an IP
// address, or localhost and its subdomains (RFC 6761).
func KnownAddresses(host string) ([]netip.Addr, bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, true
	}
	if name := strings.TrimSuffix(strings.ToLower(host), "."); name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, true
	}
	return nil, false
}

type attempt struct {
	addr netip.Addr
	conn net.Conn
	err  error
}

func (c *Client) try(ctx context.Context, origin Origin, addr netip.Addr) attempt {
	conn, err := c.network.Dial(ctx, origin.Host, netip.AddrPortFrom(addr.Unmap(), origin.Port))
	if refusal, ok := errors.AsType[*result.Error](err); ok {
		err = &failure{result.FailBlocked, refusal}
	} else if addr.Unmap().Is6() && errors.Is(err, syscall.EADDRNOTAVAIL) && !hasIPv6() {
		err = &failure{result.FailUnreachable, err}
	}
	return attempt{addr, conn, err}
}

// hasIPv6 tells a machine without IPv6 from one without free ports: both give EADDRNOTAVAIL.
var hasIPv6 = sync.OnceValue(func() bool {
	conn, err := net.ListenUDP("udp6", &net.UDPAddr{IP: net.IPv6loopback})
	return err == nil && conn.Close() == nil
})

// race tries addrs in turn. An address that hangs does not hold up the next.
func (c *Client) race(ctx context.Context, origin Origin, addrs []netip.Addr) (net.Conn, error) {
	if len(addrs) == 1 {
		only := c.try(ctx, origin, addrs[0])
		return only.conn, only.err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts, decided := make(chan attempt), make(chan struct{})
	defer close(decided)

	var worst error
	for started, ended := 0, 0; ended < len(addrs); {
		var patience <-chan time.Time
		if started < len(addrs) {
			go func(addr netip.Addr) {
				a := c.try(ctx, origin, addr)
				select {
				case attempts <- a:
				case <-decided:
					if a.err == nil {
						_ = a.conn.Close()
					}
				}
			}(addrs[started])
			started++
			patience = time.After(fallbackDelay)
		}
		select {
		case <-patience:
		case a := <-attempts:
			if a.err == nil {
				c.rota.demote(addrs[:slices.Index(addrs, a.addr)])
				return a.conn, nil
			}
			ended++
			if worst == nil || telling(a.err) > telling(worst) {
				worst = a.err
			}
		}
	}
	return nil, worst
}

// telling ranks errors by what they say about a host. That one of its
// addresses is unused says least.
func telling(err error) int {
	switch classify(err, false) {
	case result.FailUnreachable:
		return 0
	case result.FailRefused:
		return 1
	default:
		return 2
	}
}

// rota spreads connections over the addresses that work.
type rota struct {
	mu      sync.Mutex
	turn    int
	demoted map[netip.Addr]time.Duration
}

func (r *rota) order(addrs []netip.Addr) []netip.Addr {
	if len(addrs) == 1 {
		return addrs
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var good, bad []netip.Addr
	// Name servers rotate their answers, which could cancel this rotation out.
	for _, addr := range slices.SortedFunc(slices.Values(addrs), netip.Addr.Compare) {
		if r.demoted[addr] > Now() {
			bad = append(bad, addr)
		} else {
			delete(r.demoted, addr)
			good = append(good, addr)
		}
	}
	first := r.turn % max(len(good), 1)
	r.turn++
	return slices.Concat(good[first:], good[:first], bad)
}

func (r *rota) demote(addrs []netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, addr := range addrs {
		if r.demoted == nil {
			r.demoted = map[netip.Addr]time.Duration{}
		}
		r.demoted[addr] = Now() + penalty
	}
}
