package load

import (
	"strings"
	"sync"
	"time"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// recorder counts outcomes. Users share a shard for each core: a histogram
// for each user would take gigabytes, and one for all would be contended.
type recorder struct {
	shards   []*shard
	secrets  *mask.Masker
	silences Silences
}

func newRecorder(p *plan.Plan, cores int) *recorder {
	const mostShards = 32
	r := &recorder{secrets: p.Secrets}
	for range min(cores, mostShards) {
		r.shards = append(r.shards, &shard{steps: stepMeters(p)})
	}
	return r
}

func (r *recorder) shard(user int) *shard { return r.shards[user%len(r.shards)] }

// begin starts a segment, while no user works.
func (r *recorder) begin(fixedRate bool) {
	r.silences.last = 0
	for _, s := range r.shards {
		s.fixedRate, s.succeeded, s.lastSuccess, s.seen = fixedRate, 0, 0, result.Tally{}
	}
}

// successes counts those of the whole segment, and gives the instant of the last.
func (r *recorder) successes() (count int64, last time.Duration) {
	for _, s := range r.shards {
		s.mu.Lock()
		count, last = count+s.succeeded, max(last, s.lastSuccess)
		s.mu.Unlock()
	}
	return count, last
}

// take moves all that was recorded since the last call into a reading that starts at an instant, with its texts masked.
func (r *recorder) take(reading *Reading, start time.Duration) {
	t := &reading.Tally
	for _, s := range r.shards {
		s.take(t, &r.silences)
	}
	reading.Heard = heardSince(start, r.silences.heard)
	r.silences.DrainInto(&t.Silences)
	r.cleanText(&t.Redirects.Example)
	r.cleanText(&t.CacheHits.Example)
	timings := t.ServerTiming
	t.ServerTiming = nil
	for name, span := range timings {
		r.cleanText(&name)
		t.AddServerTiming(name, span)
	}
	for _, samples := range [][]result.Sample{t.Slowest, t.Errors} {
		for i := range samples {
			r.clean(&samples[i])
		}
	}
	for i, step := range t.Steps {
		if step.Error != nil {
			t.Steps[i].Error = new(*step.Error)
			r.clean(t.Steps[i].Error)
		}
	}
}

func (r *recorder) clean(sample *result.Sample) {
	r.cleanText(&sample.Body)
	r.cleanText(&sample.Detail)
	r.cleanText(&sample.TraceID)
}

func (r *recorder) cleanText(text *string) {
	const longest = 200
	if *text != "" {
		*text = result.Clip(strings.ToValidUTF8(r.secrets.Start(*text), "\uFFFD"), longest)
	}
}

// shard records without allocating, except for the few requests that become samples.
type shard struct {
	mu        sync.Mutex
	fixedRate bool

	// These hold what came since the last take.
	tally                                                   result.Tally
	latency, opening, failureLatency, serviceTime, lateness result.Meter
	statuses                                                [1000]int64
	timings                                                 []serverTiming
	// steps is nil for a single URL.
	steps                 []stepMeter
	firstEvent, eventGaps result.Meter
	// heard has an instant from each millisecond in which a reply came.
	heard     []time.Duration
	lastHeard time.Duration

	// These cover the segment. seen has the samples already handed on.
	succeeded   int64
	lastSuccess time.Duration
	seen        result.Tally
}

func (s *shard) take(t *result.Tally, silences *Silences) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Merge(&s.tally)
	s.tally = result.Tally{}
	s.latency.DrainInto(&t.Latency)
	s.opening.DrainInto(&t.Opening)
	s.failureLatency.DrainInto(&t.FailureLatency)
	s.serviceTime.DrainInto(&t.ServiceTime)
	s.lateness.DrainInto(&t.Lateness)
	s.takeSteps(t)
	for status, count := range &s.statuses {
		if count > 0 {
			result.AddCount(&t.Statuses, status, count)
			s.statuses[status] = 0
		}
	}
	for _, timing := range s.timings {
		t.AddServerTiming(timing.name, timing.span)
	}
	s.timings = s.timings[:0]
	silences.Hear(s.heard)
	s.heard = s.heard[:0]
}

func (s *shard) notSent(n int64) {
	s.mu.Lock()
	s.tally.NotSent += n
	s.mu.Unlock()
}

func (s *shard) throttled() {
	s.mu.Lock()
	s.tally.Throttled++
	s.mu.Unlock()
}

func (s *shard) released(lateness time.Duration) {
	s.mu.Lock()
	s.lateness.Record(lateness)
	s.mu.Unlock()
}

// connected records a connection that was opened without a request.
func (s *shard) connected(x *wire.Exchange) {
	s.mu.Lock()
	s.recordTraffic(x)
	s.mu.Unlock()
}

func (s *shard) recordTraffic(x *wire.Exchange) {
	t := &s.tally
	if t.Traffic.Merge(x.Traffic); x.Connections == 0 {
		return
	}
	t.Connect.Add(x.Connect)
	if x.DNS > 0 {
		t.DNS.Add(x.DNS)
	}
	if x.TLS > 0 {
		t.TLS.Add(x.TLS)
	}
}

// outcome is what an Exchange does not say about a request.
type outcome struct {
	// arrival is when its latency starts. first marks a user's first of the segment.
	arrival           time.Duration
	first, unfinished bool
	// These are for a plan that is not fixed. last says that the request ends an iteration, which may have failed.
	actor        *actor
	step         int
	last, failed bool
}

// record counts one request of the load.
func (s *shard) record(x *wire.Exchange, o *outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.tally
	s.recordTraffic(x)
	if x.Failure.Shortage() {
		t.NotSent++
		result.AddCount(&t.Shortages, x.Failure, 1)
		return
	}
	t.Sent++
	if x.Status >= 200 || x.Status > 0 && x.Err == nil {
		s.recordReply(x, o.actor)
	}

	latency := x.Done - o.arrival
	if s.steps != nil {
		s.recordStep(x, o, latency)
	}
	if x.Events.Count > 0 {
		s.recordEvents(&x.Events, o.arrival)
	}
	switch {
	case x.Failure == "":
		s.recordSuccess(x, o.actor)
	case o.unfinished:
		t.Unfinished++
		t.Censored.Add(latency)
	default:
		t.Failed++
		result.AddCount(&t.Failures, x.Failure, 1)
		if s.seen.WantsError(x.Failure, x.Status) {
			sample := s.sampleOf(x, latency, o.step, o.actor)
			s.seen.Errors, t.Errors = append(s.seen.Errors, sample), append(t.Errors, sample)
		}
		if x.Failure != result.FailTimeout {
			s.failureLatency.Record(latency)
			return
		}
		t.Censored.Add(latency)
	}
	s.latency.Record(latency)
	if s.fixedRate {
		s.serviceTime.Record(x.Done - x.Start)
	} else if o.first {
		s.opening.Record(latency)
	}
	// The margin keeps a latency that creeps upwards from making every request a sample.
	const margin = 1.01 * float64(time.Millisecond)
	if slowest := s.seen.Slowest; x.Failure == "" && (len(slowest) < result.SlowSamples || float64(latency) > margin*slowest[len(slowest)-1].Latency) {
		sample := s.sampleOf(x, latency, o.step, o.actor)
		s.seen.AddSlow(sample)
		t.AddSlow(sample)
	}
}

func (s *shard) recordReply(x *wire.Exchange, a *actor) {
	t := &s.tally
	s.statuses[x.Status]++
	if x.Done-s.lastHeard >= time.Millisecond {
		s.lastHeard, s.heard = x.Done, append(s.heard, x.Done)
	}
	if t.Protocol = "HTTP/1.1"; x.HTTP2 {
		t.Protocol = "HTTP/2"
	}
	t.FirstByte.Add(x.FirstByte - x.Sent)
	if x.Err == nil || x.Failure == result.FailCheck || x.Failure == result.FailExtract {
		t.Download.Add(x.Done - x.FirstByte)
	}
	if len(x.Header.ServerTiming) > 0 {
		s.recordServerTiming(x.Header.ServerTiming, a)
	}
}

func (s *shard) recordSuccess(x *wire.Exchange, a *actor) {
	t := &s.tally
	t.Succeeded++
	t.BodyBytes += x.BodySize
	s.succeeded, s.lastSuccess = s.succeeded+1, max(s.lastSuccess, x.Done)
	if isRedirect(x) {
		sight(&t.Redirects, x.Header.Location, a)
	}
	if len(x.Header.CacheHit) > 0 {
		sight(&t.CacheHits, x.Header.CacheHit, a)
	}
}

func sight(s *result.Sighting, example []byte, a *actor) {
	if s.Count++; s.Example == "" {
		s.Example = a.secrets(true).Echoes(string(example))
	}
}

// sampleOf masks what only the user knows. The plan's own credentials are masked later, off the path of the load.
func (s *shard) sampleOf(x *wire.Exchange, latency time.Duration, step int, a *actor) result.Sample {
	const bodyStart = 512
	sample := result.Sample{
		Time: time.Now().Add(-latency).UTC().Truncate(time.Microsecond), Latency: result.Millis(latency),
		Status: x.Status, Failure: x.Failure, TraceID: string(x.Header.TraceID),
	}
	if x.Err != nil {
		sample.Detail = x.Err.Error()
	}
	// Only the start of the body was kept, so decoding it is expected to end in an error.
	_ = withDecoded(x, bodyStart, func(body []byte, _ error) error {
		sample.Body = string(body[:min(len(body), bodyStart)])
		return nil
	})
	if s.steps != nil {
		own := a.secrets(true)
		sample.Step, sample.Body, sample.Detail = s.steps[step].Name, own.Cut(sample.Body), own.Echoes(sample.Detail)
		sample.TraceID = own.Echoes(sample.TraceID)
	}
	return sample
}
