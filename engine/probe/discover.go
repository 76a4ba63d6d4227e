package probe

import (
	"context"
	"debug/buildinfo"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	sockets "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// forwarders are the starts of the names of programs that may only pass requests on.
var forwarders = []string{
	"docker-proxy", "com.docker", "vpnkit", "rootlesskit", "rootlessport", "slirp4netns", "pasta", "gvproxy", "wslrelay", "orbstack", "limactl", "qemu",
	"ssh", "kubectl", "socat", "stunnel", "cloudflared", "ngrok",
	"nginx", "openresty", "haproxy", "envoy", "traefik", "caddy", "varnishd", "httpd", "apache2", "squid",
}

// CheckPID refuses a process that does not exist.
func CheckPID(ctx context.Context, pid int) error {
	if exists, _ := process.PidExistsWithContext(ctx, int32(pid)); !exists || pid != int(int32(pid)) {
		return result.Invalidf("there is no process %d on this machine", pid).WithFix("Give --pid the server's process, or leave it out to watch the one on the port.")
	}
	return nil
}

// Local reports whether origin is this machine without a lookup.
func Local(origin wire.Origin) bool {
	addrs, _ := wire.KnownAddresses(origin.Host)
	return slices.ContainsFunc(addrs, ownAddress)
}

func ownAddress(addr netip.Addr) bool {
	if addr = addr.Unmap(); addr.IsLoopback() || addr.IsUnspecified() {
		return true
	}
	own, _ := net.InterfaceAddrs() // without them, only loopback is known to be local
	return slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), addr.String()+"/") })
}

// findFamily returns nil if there is no process to watch.
func findFamily(ctx context.Context, t Target) *family {
	if t.PID != 0 {
		return newFamily(int32(t.PID))
	}
	if pid := ListenerOn(ctx, t.Origin); pid != 0 {
		return newFamily(eldest(int32(pid)))
	}
	return nil
}

// listener is zero for another user's process, which cannot be seen, and for perflab's own.
func listener(table []sockets.ConnectionStat, to netip.Addr, port uint32) int32 {
	for _, s := range table {
		addr, err := netip.ParseAddr(s.Laddr.IP)
		if s.Status == "LISTEN" && s.Laddr.Port == port && int(s.Pid) != os.Getpid() && (err != nil || addr.IsUnspecified() || addr.Unmap() == to.Unmap()) {
			return s.Pid
		}
	}
	return 0
}

// eldest goes from a worker up to its master, which has the same name.
// A script that has started both the server and perflab is no master.
func eldest(pid int32) int32 {
	var ancestors []int32
	for own := int32(os.Getpid()); own > 0 && !slices.Contains(ancestors, own); own = parentOf(own) {
		ancestors = append(ancestors, own)
	}
	for parent := parentOf(pid); parent > 1 && !slices.Contains(ancestors, parent) && nameOf(parent) == nameOf(pid); parent = parentOf(pid) {
		pid = parent
	}
	return pid
}

func parentOf(pid int32) int32 {
	parent, _ := (&process.Process{Pid: pid}).Ppid() // zero once it has gone
	return parent
}

func nameOf(pid int32) string {
	name, _ := (&process.Process{Pid: pid}).Name() // empty once it has gone
	return name
}

// descendants leaves perflab out, which the server's process may have started.
func descendants(root int32) []int32 {
	children := map[int32][]int32{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		if parent := parentOf(pid); int(pid) != os.Getpid() && parent != pid {
			children[parent] = append(children[parent], pid)
		}
	}
	all := []int32{root}
	for i := 0; i < len(all) && len(all) <= len(pids); i++ {
		all = append(all, children[all[i]]...)
	}
	return all
}

func isForwarder(name string) bool {
	return slices.ContainsFunc(forwarders, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) })
}

func runtimeOf(pid int32) result.Runtime {
	exe, _ := (&process.Process{Pid: pid}).Exe()
	name := strings.ToLower(exe[strings.LastIndexAny(exe, `/\`)+1:])
	for prefix, runtime := range map[string]result.Runtime{
		"java": result.JVM, "node": result.Node, "dotnet": result.DotNet, "python": result.Python, "ruby": result.Ruby,
	} {
		if strings.HasPrefix(name, prefix) {
			return runtime
		}
	}
	if _, err := buildinfo.ReadFile(exe); err == nil {
		return result.Go
	}
	if slices.ContainsFunc(threadsOf(pid), func(t thread) bool { return strings.HasPrefix(t.name, ".NET") }) {
		return result.DotNet
	}
	return ""
}

// behind finds the local process that a forwarder has the most connections to. It reads only what never changes in f.
func (f *family) behind(ctx context.Context) *family {
	table, _ := sockets.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	own := slices.DeleteFunc(descendants(f.root), func(pid int32) bool { return !isForwarder(nameOf(pid)) })
	peers := map[int32]int64{}
	for _, s := range table {
		if addr, err := netip.ParseAddr(s.Raddr.IP); err == nil && s.Status == "ESTABLISHED" && slices.Contains(own, s.Pid) && ownAddress(addr) {
			if pid := listener(table, addr, s.Raddr.Port); pid != 0 && !slices.Contains(own, pid) {
				peers[pid]++
			}
		}
	}
	if len(peers) == 0 {
		return nil
	}
	found := newFamily(eldest(result.ByCount(peers)[0]))
	if found != nil && found.server.Forwarder == "" {
		found.server.Forwarder, found.server.Behind = f.server.Forwarder, true
	}
	return found
}
