package fleet

import (
	"cmp"
	"context"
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
	// outage is how long NATS has been out of reach.
	outage time.Duration
}

const (
	// silentAfter is how long the figures wait for a worker. Its intervals wait until it is back or lost.
	silentAfter = 5 * pulseEvery
	fellSilent  = "it fell silent"
)

type part struct {
	*member
	share       float64
	ready, done bool
	// missed says that it went before its part was done.
	missed bool
	// until is how far it has reported, and slot the merger's that it has reached.
	until time.Duration
	slot  int
	// stalled and woke bound its last reading that was far too wide, as after its machine was paused.
	stalled, woke time.Duration
}

func (f *Fleet) newRound(emit func(*load.Reading), shareOf func(load.Share) float64) *round {
	f.round++
	r := &round{fleet: f, parts: map[int]*part{}, merger: merger{emit: emit}}
	for i, m := range f.members {
		if share := shareOf(load.Share{Index: i, Of: len(f.members)}); share > 0 {
			if r.parts[i] = (&part{member: m, share: share}); m.gone != "" {
				r.lose(i, m.gone)
			}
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
	for r.anyAtWork(func(*part) bool { return true }) {
		select {
		case report := <-f.reports:
			r.take(report)
		case <-cancelled:
			cancelled = nil
			r.stop()
		case <-ticks.C:
			r.listened(f.link.IsConnected())
		}
		if r.started.IsZero() && !r.stopped && !r.anyAtWork(func(p *part) bool { return !p.ready }) {
			f.order(order{Verb: start})
			r.started = time.Now()
		}
		r.emitWhole()
	}
	for r.merger.pending() > 0 || r.merger.emitted == 0 || len(r.merger.losses) > 0 || r.merger.open {
		r.merger.next(cmp.Or(r.started, time.Now()), nil)
	}
	if f.survivor() < 0 {
		r.outcome.Error = result.Errorf(result.CodeAborted, "every worker was lost").WithFix("Check NATS and the workers, and repeat the test.")
	}
	return r.outcome
}

// listened counts silence in ticks and not by the clock, so that a stall of the coordinator is not held against the workers.
// Nor is an outage of NATS, after which they get their time again.
func (r *round) listened(connected bool) {
	f, patience := r.fleet, r.fleet.Patience.filled().Worker
	if r.outage += pulseEvery; connected {
		r.outage = 0
	}
	for i, m := range f.members {
		switch m.quiet += pulseEvery; {
		case m.gone != "":
		case r.outage > 2*patience:
			r.lose(i, "the coordinator could not reach NATS")
		case !connected:
			m.quiet = 0
		case m.quiet > patience && len(f.reports) == 0:
			r.lose(i, fellSilent)
		}
	}
}

// emitWhole hands on the slots that every worker which is still at work has reported on, unless it is silent.
func (r *round) emitWhole() {
	behind := func(p *part) bool { return p.slot <= r.merger.emitted }
	for r.merger.pending() > 0 && !r.anyAtWork(func(p *part) bool { return behind(p) && (p.quiet < silentAfter || r.started.IsZero()) }) {
		var silent []string
		for _, p := range r.parts {
			if !p.done && behind(p) {
				silent = append(silent, p.Name)
			}
		}
		r.merger.next(cmp.Or(r.started, time.Now()), silent)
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
	if report.Number > m.reported+1 && m.gone == "" {
		r.lose(report.Worker, "some of its reports never arrived")
	}
	if m.reported, m.quiet = report.Number, 0; report.Gone != "" && m.gone == "" {
		r.lose(report.Worker, result.Clip(report.Gone, 100))
	}
	if p == nil || report.Round != f.round {
		return
	}
	if p.ready = p.ready || report.Ready; report.Reading != nil {
		if p.until = max(p.until, report.Until); report.Reading.Width > silentAfter {
			p.stalled, p.woke = report.Until-report.Reading.Width, report.Until
		}
		p.slot = r.merger.add(m.Name, report, p.slot, cmp.Or(r.started, time.Now()))
	}
	if p.missed && report.Reading != nil { // it is back, and has told what it sent meanwhile
		if m.gone == fellSilent {
			m.gone = "it was cut off"
		}
		r.noteLoss(p)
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

// lose gives a worker up. One that has no work in this round is missed by the next that has some for it.
func (r *round) lose(worker int, reason string) {
	r.fleet.giveUp(r.fleet.members[worker], reason)
	if p := r.parts[worker]; p != nil && !p.done {
		p.done, p.missed = true, true
		r.noteLoss(p)
	}
}

func (r *round) noteLoss(p *part) {
	from := p.until
	if p.woke > 0 && p.until-p.woke < 2*silentAfter { // it woke only to leave
		from = p.stalled
	}
	r.outcome.Measured = max(r.outcome.Measured, p.until)
	r.merger.losses = append(r.merger.losses, result.Loss{Worker: p.Name, SharePct: 100 * p.share, From: result.SecondsOf(from.Round(time.Millisecond)), Reason: p.gone})
}
