package probe

import (
	"context"
	"net/netip"
	"slices"

	sockets "github.com/shirou/gopsutil/v4/net"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// Process is one of this user's, on this machine.
type Process struct {
	PID     int
	Name    string
	Runtime result.Runtime
}

// ProcessOf describes a process that exists.
func ProcessOf(pid int) Process { return Process{pid, nameOf(int32(pid)), runtimeOf(int32(pid))} }

// ListenerOn gives the process that listens at an origin, or zero.
func ListenerOn(ctx context.Context, origin wire.Origin) int {
	if !Local(origin) {
		return 0
	}
	addrs, _ := wire.KnownAddresses(origin.Host)
	table, _ := sockets.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	for _, addr := range addrs {
		if pid := listener(table, addr, uint32(origin.Port)); pid != 0 {
			return int(pid)
		}
	}
	return 0
}

// Ports lists those that the process listens on at localhost. At any other, localhost would be another program.
func (p Process) Ports(ctx context.Context) (ports []int) {
	table, _ := sockets.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", int32(p.PID)) // another user's are hidden
	for _, s := range table {
		if addr, _ := netip.ParseAddr(s.Laddr.IP); s.Status == "LISTEN" && (addr.IsUnspecified() || addr.Unmap() == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || addr == netip.IPv6Loopback()) {
			ports = append(ports, int(s.Laddr.Port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
