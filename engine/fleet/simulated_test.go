package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/load"
)

// Simulate answers as so many workers of a protocol would, each of which reports 180,000 requests a second with latencies over four orders of magnitude.
func Simulate(ctx context.Context, url string, workers, protocol int) error {
	const requests = 45_000
	reading := load.Reading{Width: load.Tick, Heard: make(load.Heard, 32)}
	var meter result.Meter
	for range requests {
		meter.Record(time.Duration(2e6 * math.Exp(rand.NormFloat64())))
	}
	t := &reading.Tally
	meter.DrainInto(&t.Latency)
	t.Sent, t.Succeeded, t.Statuses, t.Users, t.CPU, t.CPUAvailable = requests, requests, map[int]int64{200: requests}, 256, load.Tick/2, load.Tick
	for i := range reading.Heard {
		reading.Heard[i] = 0xff
	}
	whole := reportOf(0, &reading, 0)
	encoded := fmt.Appendf(nil, `"reading":%s,"latency":%s`, encode(whole.Reading), encode(whole.Latency))
	for n := range workers {
		l, err := dial(config.NATS{URL: url}, "simulated")
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, l.Close)
		id := fmt.Sprint("w", n)
		_, _ = l.Subscribe(rollCall, func(m *nats.Msg) { _ = m.Respond(encode(presence{protocol, id, id, false})) })
		_, _ = l.Subscribe(callsOf(id), func(m *nats.Msg) {
			var c call
			_ = json.Unmarshal(m.Data, &c)
			_, _ = follow(ctx, l, c.Test.orders(), simulatedJob(ctx, l, c, encoded))
			_ = m.Respond(encode(reply{}))
		})
		if err := l.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func simulatedJob(ctx context.Context, l *link, c call, reading []byte) func(order) {
	box, number := newOutbox(ctx, l, c.Test.reports()), 0
	var length time.Duration
	send := func(r report, reading []byte) {
		number++
		r.Worker, r.Number = c.Claim.Share.Index, number
		message := encode(r)
		if reading != nil {
			message = fmt.Appendf(message[:len(message)-1], `,%s}`, reading)
		}
		box.send(fmt.Sprint(c.Test, r.Worker, ".", number), message)
	}
	return func(o order) {
		switch o.Verb {
		case prepare:
			length = o.Load.Duration.Duration()
			send(report{Round: o.Round, Ready: true}, nil)
		case start:
			for began, until := time.Now(), load.Tick; until <= length; until += load.Tick {
				time.Sleep(until - time.Since(began))
				send(report{Round: o.Round, Until: until}, reading)
			}
			send(report{Round: o.Round, Outcome: &load.Outcome{Measured: length}}, nil)
		default:
		}
	}
}
