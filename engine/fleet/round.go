package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
)

// round is one segment, as the coordinator sees it.
type round struct {
	fleet *Fleet
	// parts has one for each worker that takes part, by its index.
	parts   map[int]*part
	started time.Time
	stopped bool
	merger  merger
	outcome load.Outcome
}

type part struct {
	*member
	share       float64
	ready, done bool
	// until is how far it has reported, and slot the merger's that it has reached.
	until time.Duration
	slot  int
}

func (f *Fleet) newRound(emit func(*load.Reading), shareOf func(load.Share) float64) *round {
	f.round++
	r := &round{fleet: f, parts: map[int]*part{}, merger: merger{emit: emit}}
	for i, m := range f.members {
		if share := shareOf(load.Share{Index: i, Of: len(f.members)}); share > 0 && !m.lost {
			r.parts[i], m.heard = &part{member: m, share: share}, time.Now()
		}
	}
	return r
}

func (r *round) anyAtWork(test func(*part) bool) bool {
	for _, p := range r.parts {
		if !p.done && test(p) {
			return true
		}
	}
	return false
}

// play returns once each worker has ended the round, or is lost.
func (r *round) play(ctx context.Context) load.Outcome {
	f, cancelled := r.fleet, ctx.Done()
	ticks := time.NewTicker(pulseEvery)
	defer ticks.Stop()
	for connected := time.Now(); r.anyAtWork(func(*part) bool { return true }); {
		select {
		case report := <-f.reports:
			r.take(report)
		case <-cancelled:
			cancelled = nil
			r.stop()
		case now := <-ticks.C:
			// An outage of NATS itself is no fault of the workers, and after it they get their time again.
			patience := f.Patience.filled().Worker
			if f.link.IsConnected() {
				connected = now
			}
			for _, p := range r.parts {
				if outage := now.Sub(connected); outage > 2*patience {
					r.lose(p, "the coordinator could not reach NATS")
				} else if outage > 0 {
					p.heard = now
				} else if now.Sub(p.heard) > patience && len(f.reports) == 0 {
					r.lose(p, "it fell silent")
				}
			}
		}
		if r.started.IsZero() && !r.stopped && !r.anyAtWork(func(p *part) bool { return !p.ready }) {
			f.order(order{Verb: start})
			r.started = time.Now()
		}
		r.emitWhole()
	}
	for r.merger.pending() > 0 || r.merger.emitted == 0 || len(r.merger.losses) > 0 {
		r.merger.next(cmp.Or(r.started, time.Now()))
	}
	if !slices.ContainsFunc(f.members, func(m *member) bool { return !m.lost }) {
		r.outcome.Error = result.Errorf(result.CodeAborted, "every worker was lost").WithFix("Check NATS and the workers, and repeat the test.")
	}
	return r.outcome
}

// emitWhole hands on the slots that every worker which is still at work has reported on.
func (r *round) emitWhole() {
	for r.merger.pending() > 0 && !r.anyAtWork(func(p *part) bool { return p.slot <= r.merger.emitted }) {
		r.merger.next(cmp.Or(r.started, time.Now()))
	}
}

func (r *round) stop() {
	if !r.stopped {
		r.stopped = true
		r.fleet.order(order{Verb: stop})
	}
}

func (r *round) take(report report) {
	f := r.fleet
	if report.Worker < 0 || report.Worker >= len(f.members) || report.Number <= f.members[report.Worker].reported {
		return // it has been counted
	}
	m, p := f.members[report.Worker], r.parts[report.Worker]
	m.reported, m.heard = report.Number, time.Now()
	if p == nil {
		m.lost = m.lost || report.Gone != ""
		return
	}
	if report.Gone != "" {
		r.lose(p, result.Clip(report.Gone, 100))
	}
	if report.Round != f.round {
		return
	}
	if p.ready = p.ready || report.Ready; report.Reading != nil {
		p.until = max(p.until, report.Until)
		p.slot = r.merger.add(m.Name, report, p.slot, cmp.Or(r.started, time.Now()))
	}
	if p.lost && report.Reading != nil { // its link is back, and it has told what it sent meanwhile
		r.noteLoss(p, "it was cut off")
	}
	if o := report.Outcome; o != nil {
		p.done = true
		r.outcome.Measured, r.outcome.Overrun = max(r.outcome.Measured, o.Measured), max(r.outcome.Overrun, o.Overrun)
		if r.outcome.Exhausted = r.outcome.Exhausted || o.Exhausted; o.Error != nil && r.outcome.Error == nil {
			o.Error.Message = "the worker " + m.Name + ": " + o.Error.Message
			r.outcome.Error = o.Error
			r.stop()
		}
	}
}

func (r *round) lose(p *part, reason string) {
	if !p.done {
		p.done, p.lost = true, true
		r.noteLoss(p, reason)
	}
}

func (r *round) noteLoss(p *part, reason string) {
	r.outcome.Measured = max(r.outcome.Measured, p.until)
	r.merger.losses = append(r.merger.losses, result.Loss{Worker: p.Name, SharePct: 100 * p.share, From: result.SecondsOf(p.until), Reason: reason})
}
