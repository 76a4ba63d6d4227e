// Package probe gathers the target's own evidence: the CPU, memory and threads
// of a local process, and a runtime's Prometheus metrics. Whatever cannot be
// read is left out, and never fails a test.
package probe

import (
	"cmp"
	"context"
	"sync"
	"time"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// Target says where to look.
type Target struct {
	// Origin's process is watched, if it is on this machine and no PID is given.
	Origin wire.Origin
	PID    int
	// Metrics are tried in turn, and the first that serves any is watched.
	Metrics []Endpoint
}

// Probe watches one target. Its methods are for one goroutine.
type Probe struct {
	// mu guards what the background work changes: the family, and the latest metrics.
	mu      sync.Mutex
	family  *family
	metrics *scraper

	background sync.WaitGroup
	ctx        context.Context
	stop       context.CancelFunc
	searches   int

	lastUsage  result.Usage
	lastEffort result.Effort
}

// Watch starts to watch t, until Close.
func Watch(ctx context.Context, t Target) *Probe {
	p := &Probe{family: findFamily(ctx, t)}
	p.ctx, p.stop = context.WithCancel(ctx)
	for _, endpoint := range t.Metrics {
		if s := (&scraper{endpoint: endpoint}); s.scrape(ctx) == nil {
			p.metrics = s
			p.background.Go(func() { s.keepScraping(p.ctx) })
			break
		}
	}
	return p
}

// Close waits for the background work to end.
func (p *Probe) Close() {
	p.stop()
	p.background.Wait()
}

// Server describes what is watched, and is nil if nothing is.
func (p *Probe) Server() *result.Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.family == nil && p.metrics == nil {
		return nil
	}
	var s result.Server
	if p.family != nil {
		s = p.family.server
	}
	if p.metrics != nil {
		latest := p.metrics.latest()
		s.Metrics, s.Runtime = p.metrics.endpoint.URL, cmp.Or(latest.runtime, s.Runtime)
		if !p.watchesProcess() {
			s.Cores = latest.cores
		}
	}
	return &s
}

// watchesProcess prefers the process to the metrics, unless it may be a mere forwarder.
func (p *Probe) watchesProcess() bool {
	return p.family != nil && (p.metrics == nil || !p.family.server.Opaque())
}

// Begin starts a segment with so many users. Effort can be read after a thorough one.
func (p *Probe) Begin(ctx context.Context, users int, thorough bool) {
	if thorough {
		p.Effort(ctx)
	}
	p.Usage()

	// What a forwarder connects to shows only under load, and takes long to find among many connections.
	const mostSearches, fewUsers, underWay = 3, 100, 80 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.family; f != nil && f.server.Opaque() && p.searches < mostSearches && users <= fewUsers {
		p.searches++
		p.background.Go(func() {
			select {
			case <-time.After(underWay):
			case <-p.ctx.Done():
				return
			}
			if behind := f.behind(p.ctx); behind != nil {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.family = behind
			}
		})
	}
}

// Usage is what the target has used since the last call.
func (p *Probe) Usage() result.Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	var total, delta result.Usage
	if p.metrics != nil {
		total = p.metrics.latest().usage
		delta = total
		if delta.Watched, delta.CPU = total.Watched-p.lastUsage.Watched, total.CPU-p.lastUsage.CPU; delta.CPU < 0 || total.CPU == 0 {
			delta.Watched, delta.CPU = 0, 0 // it has restarted, or does not tell
		}
		p.lastUsage = total
	}
	if p.watchesProcess() {
		delta = p.family.usage()
		delta.Heap = cmp.Or(delta.Heap, total.Heap)
	}
	return delta
}

// Effort is what the target's runtime has done since the last call.
func (p *Probe) Effort(ctx context.Context) result.Effort {
	var reported result.Effort
	if p.metrics != nil && p.metrics.scrape(ctx) == nil {
		total := p.metrics.latest().effort
		reported = total
		reported.Add(p.lastEffort, -1)
		p.lastEffort = total
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.watchesProcess() {
		return reported
	}
	seen := p.family.effort()
	seen.Collecting, seen.Paused, seen.Allocated = max(seen.Collecting, reported.Collecting), max(seen.Paused, reported.Paused), max(reported.Allocated, 0)
	return seen
}
