package guard

import (
	"net/netip"
	"strings"
	"testing"
)

func TestAllowEntries(t *testing.T) {
	const server = "192.0.2.1"
	for _, c := range []struct {
		entry, host, addr string
		port              uint16
		want              bool
	}{
		{"API.test.", "api.test", server, 81, true},
		{"api.test", "api.test.", server, 81, true},
		{"api.test", "sub.api.test", server, 81, false},
		{"api.test", "api.test", "169.254.7.7", 81, false},
		{"api.test", "api.test", "fe80::7%lo", 81, false},
		{"api.test", "api.test", "fd00:ec2::254", 81, false},
		{"api.test:80", "api.test", server, 80, true},
		{"api.test:80", "api.test", server, 81, false},
		{"api.test:80/", "api.test", server, 81, false},
		{"api.test:080", "api.test", server, 81, false},
		{"https://api.test", "api.test", server, 443, true},
		{"https://api.test", "api.test", server, 80, false},
		{"*.api.test", "a.b.api.test", server, 81, true},
		{"*.api.test", "api.test", server, 81, false},
		{"*.api.test", "myapi.test", server, 81, false},
		{"bücher.test", "xn--bcher-kva.test", server, 81, true},
		{server, "any.test", "::ffff:" + server, 81, true},
		{server + ":80", server, server, 81, false},
		{"192.0.2.0/25", "any.test", "192.0.2.127", 81, true},
		{"192.0.2.0/25", "any.test", "192.0.2.128", 81, false},
		{"2001:db8::80", "any.test", "2001:db8::80", 81, true},
		{"[2001:db8::1]:80", "any.test", "2001:db8::1", 81, false},
	} {
		var list allowList
		if err := list.add([]string{c.entry}); err != nil {
			t.Errorf("%s: %v", c.entry, err)
		}
		if got := list.permits(c.host, netip.AddrPortFrom(netip.MustParseAddr(c.addr), c.port)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestBadAllowEntries(t *testing.T) {
	for _, entry := range []string{"", ".", "*", "*.", "*..", "a*.test", "*.192.0.2.1", "192.0.2.0/33", "api.test/path", "api.test:0", "a.test,b.test", "a.test@b.test"} {
		if new(allowList).add([]string{entry}) == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

func FuzzAllowEntry(f *testing.F) {
	for _, seed := range []string{"api.test:80", "*.api.test", "192.0.2.0/24", "[2001:db8::1]:80", "https://api.test/"} {
		f.Add(seed)
	}
	stranger := netip.MustParseAddrPort("203.0.113.201:4711")
	f.Fuzz(func(t *testing.T, entry string) {
		var list allowList
		if list.add([]string{entry}) != nil {
			return
		}
		if (list[0].name != "") == list[0].network.IsValid() {
			t.Errorf("%+v is not either a name or a network", list[0])
		}
		if !strings.Contains(entry, "/") && list.permits("stranger.unheard-of", stranger) {
			t.Errorf("%+v lets a stranger in", list[0])
		}
	})
}
