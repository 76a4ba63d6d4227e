package fleet

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"testing"

	"perflab/engine/config"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

func TestAConfinedTestKeepsToItsHostsAndPorts(t *testing.T) {
	p := &plan.Plan{Steps: make([]plan.Step, 1)}
	p.Steps[0].Message.Origin = wire.Origin{Host: "api.test", Port: 80}
	network := confined(wire.Network{Dial: func(context.Context, string, netip.AddrPort) (net.Conn, error) { return nil, net.ErrClosed }}, []*plan.Plan{p})
	for _, c := range []struct {
		host    string
		port    uint16
		refused bool
	}{{"api.test", 80, false}, {"api.test", 81, true}, {"other.test", 80, true}} {
		if _, err := network.Dial(t.Context(), c.host, netip.AddrPortFrom(netip.IPv6Loopback(), c.port)); strings.Contains(err.Error(), "stays on") != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAPasswordWithACommaIsNotShown(t *testing.T) {
	if said := refusal(config.NATS{URL: "nats://ann:marked,secret@localhost:1"}, net.ErrClosed).Error(); strings.Contains(said, "marked") || !strings.Contains(said, "localhost:1") {
		t.Error(said)
	}
}
