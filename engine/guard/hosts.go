package guard

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// allowed is one entry of --allow: a name, *.domain, an address or a network, perhaps with a port.
type allowed struct {
	name    string
	network netip.Prefix
	port    uint16
}

type allowList []allowed

func (l *allowList) add(entries []string) error {
	for _, text := range entries {
		entry, ok := parseAllowed(strings.TrimSpace(text))
		if !ok {
			return result.Invalidf("%q is not a host to allow", text).
				WithFix("Give --allow a name, *.domain, address or network such as 10.0.0.0/8. A name or address may have a port.")
		}
		*l = append(*l, entry)
	}
	return nil
}

func parseAllowed(text string) (allowed, bool) {
	if network, err := netip.ParsePrefix(text); err == nil {
		return allowed{network: network}, true
	}
	if addr, err := netip.ParseAddr(text); err == nil && addr.Is6() {
		text = "[" + text + "]"
	}
	domain, wildcard := strings.CutPrefix(text, "*.")
	location, err := plan.ParseURL(domain)
	if err != nil || location.Target != "/" || strings.ContainsAny(text, "@#") {
		return allowed{}, false
	}
	entry := allowed{name: strings.TrimSuffix(location.Origin.Host, ".")}
	// A colon outside an IPv6 address belongs to a port, or to a scheme, which implies one.
	if strings.Contains(text, "://") || strings.Contains(text[strings.LastIndex(text, "]")+1:], ":") {
		entry.port = location.Origin.Port
	}
	if addr, err := netip.ParseAddr(entry.name); err == nil {
		entry.name, entry.network = "", netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen())
		return entry, !wildcard
	}
	if strings.Trim(entry.name, ".") == "" {
		return allowed{}, false
	}
	if wildcard {
		entry.name = "." + entry.name
	}
	return entry, true
}

func (l allowList) names(host string, port uint16) bool {
	host = strings.TrimSuffix(host, ".")
	return slices.ContainsFunc(l, func(a allowed) bool {
		return a.name != "" && (a.port == 0 || a.port == port) && (a.name == host || a.name[0] == '.' && strings.HasSuffix(host, a.name))
	})
}

// permits is that of the list, and adds this machine for an agent.
func (g *Guard) permits(host string, to netip.AddrPort) bool {
	addr := to.Addr().Unmap()
	return !g.worker && (addr.IsLoopback() || addr.IsUnspecified()) || g.policy.hosts.permits(host, to)
}

func (l allowList) permits(host string, to netip.AddrPort) bool {
	addr := to.Addr().Unmap().WithZone("")
	if slices.ContainsFunc(l, func(a allowed) bool { return a.network.Contains(addr) && (a.port == 0 || a.port == to.Port()) }) {
		return true
	}
	return l.names(host, to.Port()) && !metadata(addr)
}

// metadata reports where clouds have their metadata services, at which whoever controls an allowed name must not be able to point it.
func metadata(addr netip.Addr) bool {
	// Those of AWS and Google over IPv6, of Alibaba Cloud and of Azure's host agent are not link-local.
	return addr.IsLinkLocalUnicast() || slices.Contains([]string{"fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"}, addr.WithZone("").String())
}

func (g *Guard) notAllowed(host string) *result.Error {
	if g.worker {
		return forbiddenf("%s is not among the hosts that it may send load to", host).WithFix("Whoever runs the worker can add the host to its --allow.")
	}
	return forbiddenf("an agent may send traffic only to this machine and to allowed hosts, and %s is neither", host).
		WithFix("Ask a person to start perflab with --allow HOST, to list the host under allow: in their own perflab/config.yaml, or to open the dashboard, which then asks them.")
}

// Network holds every connection of the caller's to the rules, by the address that is really dialled.
func (g *Guard) Network(network wire.Network) wire.Network {
	if !g.agent {
		return network
	}
	dial := network.Dial
	network.Dial = func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
		if !g.permits(host, addr) && !g.allowedByPerson(host, addr) {
			return nil, g.notAllowed(host)
		}
		return dial(ctx, host, addr)
	}
	return network
}

// Pending names the hosts, with their ports, that CheckTarget has left for a person to allow.
func (g *Guard) Pending() (hosts []string) {
	for _, origin := range g.pending {
		hosts = append(hosts, origin.Address())
	}
	return slices.Compact(hosts)
}

// Approve lets the pending hosts be dialled.
func (g *Guard) Approve() { g.approved.Store(true) }

func (g *Guard) allowedByPerson(host string, to netip.AddrPort) bool {
	addr := to.Addr().Unmap()
	return g.approved.Load() && (!metadata(addr) || host == addr.String()) &&
		slices.ContainsFunc(g.pending, func(o wire.Origin) bool { return o.Host == host && o.Port == to.Port() })
}

// CheckTarget refuses at once a plan whose connections the Network would refuse one by one, unless a person can be asked.
func (g *Guard) CheckTarget(ctx context.Context, p *plan.Plan, network wire.Network) error {
	const patience = 1500 * time.Millisecond
	if !g.agent {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, step := range p.Steps {
		origin := step.Message.Origin
		addrs, known := wire.KnownAddresses(origin.Host)
		if g.policy.hosts.names(origin.Host, origin.Port) {
			continue
		}
		// Looking up a name with a variable in it would hand its value to a stranger's name server.
		if !known && p.HostExpanded {
			return g.notAllowed("the host that the variable gives")
		}
		if !known {
			addrs, _ = network.Lookup(ctx, origin.Host) // a name without addresses has none that is allowed
		}
		if !slices.ContainsFunc(addrs, func(addr netip.Addr) bool {
			return g.permits(origin.Host, netip.AddrPortFrom(addr, origin.Port))
		}) {
			// A person can judge only a host that they are shown as it is.
			if p.HostExpanded || p.Secrets.Echoes(origin.Host) != origin.Host || g.MayAsk == nil || !g.MayAsk() {
				return g.notAllowed(p.Secrets.Echoes(origin.Host))
			}
			if !slices.Contains(g.pending, origin) {
				g.pending = append(g.pending, origin)
			}
		}
	}
	return nil
}
