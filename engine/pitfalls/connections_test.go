//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

func TestIdleConnectionClosedAsItIsReused(t *testing.T) {
	t.Parallel()
	hangsUpOnTheSecond := func(p *peer) {
		once(okReply)(p)
		p.next()
	}
	t.Run("an idempotent request is replayed", func(t *testing.T) {
		s := scripted(t, hangsUpOnTheSecond)
		r := run(t, request{URL: s.url}, exactly(10, 1))
		allSucceed(t, r, 10)
		equal(t, "replayed", r.Replayed, 9)
		equal(t, "requests served", s.requests.Load(), r.Sent+r.Replayed)
	})
	t.Run("a POST is not", func(t *testing.T) {
		s := scripted(t, hangsUpOnTheSecond)
		r := run(t, request{URL: s.url, Body: "a=1"}, exactly(10, 1))
		equalCounts(t, "errors", r.Failures, failures{result.FailClosed: 5})
		equal(t, "requests served", s.requests.Load(), 10)
	})
	t.Run("only once", func(t *testing.T) {
		s := scripted(t, func(p *peer) {
			for p.next() && p.server.requests.Load() == 1 {
				p.say(okReply)
			}
		})
		r := run(t, request{URL: s.url}, exactly(2, 1))
		equalCounts(t, "errors", r.Failures, failures{result.FailClosed: 1})
		equal(t, "replayed", r.Replayed, 1)
		equal(t, "requests served", s.requests.Load(), 3)
	})
	t.Run("a close well before the POST costs nothing", func(t *testing.T) {
		s := scripted(t, once(okReply))
		l := exactly(2, 1)
		l.Rate = new(1.0)
		r := run(t, request{URL: s.url, Body: "a=1"}, l)
		allSucceed(t, r, 2)
		equal(t, "replayed", r.Replayed, 0)
	})
	t.Run("a server that closes only its own half is noticed before the timeout", func(t *testing.T) {
		s := scripted(t, func(p *peer) {
			once(okReply)(p)
			_ = p.CloseWrite()
			_, _ = io.Copy(io.Discard, p.in) // a lingering close, which sends no reset
		})
		l := exactly(10, 1)
		l.Timeout = seconds(3)
		allSucceed(t, run(t, request{URL: s.url}, l), 10)
	})
}

func TestServerAnswers413BeforeTheUploadEnds(t *testing.T) {
	const refusal = "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"
	body := writeFile(t, strings.Repeat("x", 8<<20))
	refused := func(t *testing.T, req request) {
		t.Helper()
		req.BodyFile = body
		r := run(t, req, exactly(3, 1))
		equalCounts(t, "statuses", r.Statuses, statuses{413: 3})
		equalCounts(t, "errors", r.Failures, failures{result.FailStatus: 3})
	}
	t.Run("and hangs up", func(t *testing.T) {
		refused(t, request{URL: scripted(t, func(p *peer) {
			p.head()
			p.say(refusal)
		}).url})
	})
	t.Run("and stops reading", func(t *testing.T) {
		refused(t, request{URL: scripted(t, func(p *peer) {
			p.head()
			p.say(refusal)
			<-t.Context().Done()
		}).url})
	})
	everyProtocol(t, stateless(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) }),
		func(t *testing.T, _ *server, req request) { refused(t, req) })
}

// nobodyListens is the local address of a connection that stays open, so that no other test's listener can take it.
func nobodyListens(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _, _ = conn.Close(), listener.Close() })
	return conn.LocalAddr().String()
}

func TestNothingListens(t *testing.T) {
	t.Parallel()
	for _, l := range []load{forAMinute(), exactly(1, 1), {Duration: seconds(60), Rate: new(0.1)}} {
		givesUp(t, run(t, request{URL: "http://" + nobodyListens(t)}, l), result.CodeUnreachable, "nothing listens", "Start the server")
	}
}

func TestNameDoesNotResolve(t *testing.T) {
	t.Parallel()
	givesUp(t, run(t, request{URL: "http://nowhere.test"}, forAMinute()), result.CodeUnreachable, "nowhere.test does not resolve", "spelling")
}

func TestBadCertificate(t *testing.T) {
	t.Parallel()
	s := setup{tls: true}.serve(t, sayOK)
	for name, req := range map[string]request{
		"unknown authority": {URL: s.url, CACert: newCertificate(t).Cert},
		"another name":      {URL: "https://other.localhost:" + s.port(), CACert: s.certificate.Cert},
	} {
		t.Run(name, func(t *testing.T) {
			givesUp(t, run(t, req, forAMinute()), result.CodeUnreachable, "certificate", "--cacert")
		})
	}
	equal(t, "requests served", s.requests.Load(), 0)
	allSucceed(t, run(t, request{URL: s.url, Insecure: true}, exactly(2, 1)), 2)
}

func TestPlainHTTPOnATLSPort(t *testing.T) {
	t.Parallel()
	s := setup{tls: true}.serve(t, sayOK)
	givesUp(t, run(t, request{URL: "http://" + s.address}, forAMinute()), result.CodeUnreachable, "expects TLS", "https://")
}

func TestTLSOnAPlainPort(t *testing.T) {
	t.Parallel()
	givesUp(t, run(t, request{URL: "https://" + serve(t, sayOK).address}, forAMinute()), result.CodeUnreachable, "does not speak TLS", "http://")
}

func TestEveryEarlyReplyIsARejection(t *testing.T) {
	t.Parallel()
	for _, status := range []int{401, 403, 404, 415} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				time.Sleep(10 * time.Millisecond)
				http.Error(w, "not like that", status)
			})
			r := run(t, request{URL: s.url}, forAMinute())
			givesUp(t, r, result.CodeRejected, http.StatusText(status)+`: "not like that"`, "--expect-status")
			equal(t, "requests served", s.requests.Load(), r.Sent)
			allSucceed(t, run(t, request{URL: s.url, ExpectStatus: []string{"4xx"}}, exactly(3, 1)), 3)
		})
	}
}

// switchboard stands for a network with many hosts. Each address leads to a server on loopback, or refuses.
type switchboard struct {
	mu      sync.Mutex
	dialled map[string]int64
}

func (b *switchboard) network(lookup func(host string) []string, servers map[string]*server) wire.Network {
	return wire.Network{
		Lookup: func(_ context.Context, host string) (addrs []netip.Addr, _ error) {
			for _, text := range lookup(host) {
				addrs = append(addrs, netip.MustParseAddr(text))
			}
			return addrs, nil
		},
		Dial: func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
			b.mu.Lock()
			result.AddCount(&b.dialled, addr.Addr().String(), 1)
			b.mu.Unlock()
			if s := servers[addr.Addr().String()]; s != nil {
				return loopback().Dial(ctx, host, netip.MustParseAddrPort(s.address))
			}
			return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		},
	}
}

func (b *switchboard) counts() map[string]int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.dialled)
}

func TestLocalhostServedOnOnlyOneOfIPv4AndIPv6(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"127.0.0.1", "::1"} {
		t.Run(address, func(t *testing.T) {
			// Not every machine has IPv6, so the switchboard plays both families.
			network := new(switchboard).network(nil, map[string]*server{address: serve(t, sayOK)})
			allSucceed(t, runOn(t, network, request{URL: "http://localhost:8080", NewConnections: true}, exactly(20, 4)), 20)
		})
	}
}

func TestURLsOnSeveralHosts(t *testing.T) {
	t.Parallel()
	// A plan has one URL, so a redirect is how one user comes to several hosts.
	b := serve(t, func(_ http.ResponseWriter, r *http.Request) { equal(t, "host", r.Host, "b.test") })
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "host", r.Host, "a.test")
		http.Redirect(w, r, "http://b.test/", http.StatusFound)
	})
	names := map[string][]string{"a.test": {"127.0.1.1"}, "b.test": {"127.0.1.2"}}
	network := new(switchboard).network(func(host string) []string { return names[host] }, map[string]*server{"127.0.1.1": a, "127.0.1.2": b})
	r := runOn(t, network, request{URL: "http://a.test", FollowRedirects: true}, exactly(20, 1))
	allSucceed(t, r, 20)
	equal(t, "requests served", [2]int64{a.requests.Load(), b.requests.Load()}, [2]int64{20, 20})
	equal(t, "connections", r.Connections, 2)
}

func TestNameWithSeveralAddresses(t *testing.T) {
	t.Parallel()
	s := serve(t, sayOK)
	var turn atomic.Int64
	rotating := func(string) []string {
		first := turn.Add(1) % 3
		return []string{"127.0.1.1", "127.0.1.2", "127.0.1.3", "127.0.1.1", "127.0.1.2"}[first : first+3]
	}
	req := request{URL: "http://app.test", NewConnections: true}
	t.Run("connections spread", func(t *testing.T) {
		var board switchboard
		allSucceed(t, runOn(t, board.network(rotating, map[string]*server{"127.0.1.1": s, "127.0.1.2": s, "127.0.1.3": s}), req, exactly(30, 1)), 30)
		equalCounts(t, "connections", board.counts(), map[string]int64{"127.0.1.1": 10, "127.0.1.2": 10, "127.0.1.3": 10})
	})
	t.Run("a dead one is passed over", func(t *testing.T) {
		var board switchboard
		allSucceed(t, runOn(t, board.network(rotating, map[string]*server{"127.0.1.1": s, "127.0.1.3": s}), req, exactly(30, 1)), 30)
		between(t, "tries of the dead address", board.counts()["127.0.1.2"], 1, 2)
	})
	t.Run("a silent one does not hold up the rest", func(t *testing.T) {
		network := new(switchboard).network(rotating, map[string]*server{"127.0.1.2": s, "127.0.1.3": s})
		dial := network.Dial
		network.Dial = func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
			if addr.Addr().String() == "127.0.1.1" {
				<-ctx.Done()
			}
			return dial(ctx, host, addr)
		}
		allSucceed(t, runOn(t, network, req, exactly(6, 1)), 6)
	})
}

func TestAddressesChangeInMidRun(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	old := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1) == 5 {
			w.Header().Set("Connection", "close")
		}
	})
	current := serve(t, sayOK)
	network := new(switchboard).network(func(string) []string {
		if old.requests.Load() == 0 {
			return []string{"127.0.1.1"}
		}
		return []string{"127.0.1.2"}
	}, map[string]*server{"127.0.1.1": old, "127.0.1.2": current})
	r := runOn(t, network, request{URL: "http://app.test"}, exactly(20, 1))
	allSucceed(t, r, 20)
	equal(t, "requests served", [2]int64{old.requests.Load(), current.requests.Load()}, [2]int64{5, 15})
	equal(t, "lookups", r.Phases.DNS.Count, 2)
}
