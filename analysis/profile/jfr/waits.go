package jfr

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"perflab/analysis/result"
)

const (
	// mostPeers are kept apart. Later ones count as one.
	mostPeers = 5000
	// A host that is seen with more than mostClientPorts from firstClientPort up is a client, whose ports mean nothing.
	firstClientPort = 32768
	mostClientPorts = 8
)

type peer struct {
	kind result.WaitKind
	name string
	port int64
}

func (p peer) String() string {
	switch {
	case p.port <= 0:
		return p.name
	case strings.Contains(p.name, ":"):
		return "[" + p.name + "]:" + strconv.FormatInt(p.port, 10)
	default:
		return p.name + ":" + strconv.FormatInt(p.port, 10)
	}
}

func (p peer) anyPort() peer { return peer{kind: p.kind, name: p.name + " (many ports)"} }

type waited struct {
	count, total, longest, bytes int64
	callers                      callers
}

// waits adds up the time that threads spent on each peer.
type waits struct {
	peers map[peer]*waited
	// highPorts counts the ports of each host that may be a client's.
	highPorts map[string]int
}

func (w *waits) add(on peer, node int32, nanoseconds, bytes int64) {
	if on.port >= firstClientPort && w.peers[on] == nil && len(w.peers) < mostPeers {
		if w.highPorts[on.name]++; w.highPorts[on.name] > mostClientPorts {
			on = on.anyPort()
		}
	}
	if len(w.peers) >= mostPeers && w.peers[on] == nil {
		on = peer{kind: on.kind, name: "(others)"}
	}
	sum := w.peers[on]
	if sum == nil {
		sum = &waited{callers: callers{}}
		w.peers[on] = sum
	}
	sum.merge(waited{count: 1, total: nanoseconds, longest: nanoseconds, bytes: bytes})
	sum.callers[node] = plus(sum.callers[node], nanoseconds)
}

func (w *waited) merge(other waited) {
	w.count, w.total, w.longest, w.bytes = w.count+other.count, plus(w.total, other.total), max(w.longest, other.longest), plus(w.bytes, other.bytes)
	for node, weight := range other.callers {
		w.callers[node] = plus(w.callers[node], weight)
	}
}

// ranked gives the peers with the most time first.
func (w *waits) ranked(own *ownCode) []result.Wait {
	maps.DeleteFunc(w.peers, func(on peer, sum *waited) bool {
		if all := w.peers[on.anyPort()]; all != nil && on.port >= firstClientPort {
			all.merge(*sum)
			return true
		}
		return false
	})
	var ranked []result.Wait
	for on, sum := range w.peers {
		ranked = append(ranked, result.Wait{
			Kind: on.kind, Peer: on.String(), Count: sum.count, TotalMS: milliseconds(sum.total), MaxMS: milliseconds(sum.longest),
			Bytes: sum.bytes, Caller: sum.callers.heaviestOwn(own),
		})
	}
	slices.SortFunc(ranked, func(a, b result.Wait) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Kind, b.Kind))
	})
	return ranked
}

func milliseconds(nanoseconds int64) float64 { return result.Round(float64(nanoseconds) / 1e6) }
