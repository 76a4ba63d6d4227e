package diagnose

import (
	"fmt"
	"math"

	"perflab/analysis/result"
)

const (
	// costly is the CPU for one request, in milliseconds, from which it counts as heavy without an objective. Every server runs out of CPU at some rate.
	costly = 0.8
	// generous is the number of requests at once from which a limit is no fault without an objective.
	generous = 150
)

func (l *level) throttled() bool { return l.Effort.Throttled*5 > l.Effort.Periods }

// plateau is a load at which requests queue, and what a request takes without the queue.
type plateau struct {
	*level
	unloaded   float64
	evidence   string
	confidence result.Level
}

func (e *evidence) plateau() *plateau {
	queued := e.queued()
	if e.kind == result.KindCapacity {
		return e.plateauOfSearch()
	}
	if len(queued) == 0 {
		return e.plateauOfRun()
	}
	p, last := &plateau{level: queued[0], unloaded: e.mean, confidence: result.Medium}, queued[len(queued)-1]
	for _, l := range queued {
		if l.rps > p.rps {
			p.level = l
		}
	}
	p.evidence = fmt.Sprintf("one user waits %s; %s get %s and wait %s", result.FormatMillis(e.mean), result.Plural(p.users(), "user"), perSecond(p.rps), result.FormatMillis(p.mean))
	if len(queued) > 1 && last.rps < 1.3*queued[0].rps {
		p.confidence = result.High
		p.evidence = fmt.Sprintf("throughput stays near %s from %s up, while latency rises from %s with one user to %s with %d",
			perSecond(p.rps), result.Plural(queued[0].users(), "user"), result.FormatMillis(e.mean), result.FormatMillis(last.mean), last.users())
	}
	return p
}

// plateauOfSearch is the overloaded step that served most, which is what the server can.
func (e *evidence) plateauOfSearch() (p *plateau) {
	for _, s := range e.steps {
		if l := levelOf(s); l != nil && e.first != nil && l.rps < 0.98*s.Load.Rate && s.Tally.ErrorPct() < 1 && l.queues(e.mean, e.p50) && (p == nil || l.rps > p.rps) {
			p = &plateau{l, e.mean, fmt.Sprintf("one user waits %s; %s it serves %s, and a backlog grows", result.FormatMillis(e.mean), l.describe(), perSecond(l.rps)), result.Medium}
		}
	}
	return p
}

// plateauOfRun reads a queue from one load. Its users start together, so the
// first to be served get through quickly, and all later requests wait alike.
func (e *evidence) plateauOfRun() *plateau {
	l := e.steady
	if e.first != nil && len(e.levels) > 1 || l == nil || l.Load.Rate > 0 || l.users() < 2 || l.Tally.Latency.Span().Count < int64(2*l.users()) {
		return nil
	}
	quickest := millis(l.Tally.Opening.Span().Min)
	if quickest < 2 || quickest > l.p50/1.8 || millis(l.latency.Quantile(0.1)) < max(0.6*l.p50, 1.5*quickest) {
		return nil
	}
	return &plateau{l, quickest, fmt.Sprintf("the first request took %s, and with %s nearly all later ones took about %s",
		result.FormatMillis(quickest), result.Plural(l.users(), "user"), result.FormatMillis(l.p50)), result.Medium}
}

// outOfCPU says how the server's CPU is the limit at l, if it is. unloaded may be zero.
func (e *evidence) outOfCPU(l *level, unloaded float64) string {
	if e.server == nil || l.Usage.Watched == 0 {
		return ""
	}
	cores, machine := l.Usage.Cores(), l.Effort
	busy := fmt.Sprintf("the server keeps %.2f cores busy", cores)
	switch runtime := e.runtime(); {
	case l.throttled():
		return fmt.Sprintf("%s, and its CPU quota of %g ran out in %s of its periods", busy, e.server.Cores, share(machine.Throttled, machine.Periods))
	case e.server.Cores > 0 && cores >= 0.8*e.server.Cores:
		return fmt.Sprintf("%s, of the %g that it may use", busy, e.server.Cores)
	case cores >= 0.85 && (runtime == result.Node || runtime == result.Python || runtime == result.Ruby):
		return busy + ", and its runtime computes on one at a time"
	case unloaded > 0 && l.cost() >= unloaded/2:
		return busy + ", and computing is most of a request's time"
	case machine.MachineBusy*100 > 85*machine.MachineTime && l.Usage.CPU*4 > machine.MachineTime:
		return busy + ", and this machine has none to spare"
	default:
		return ""
	}
}

// saturation finds the load beyond which requests only queue, and what they queue for.
func saturation(e *evidence) *result.Finding {
	p := e.plateau()
	if p == nil {
		// Without a queue to see, a full CPU still speaks for itself.
		l := e.steady
		if e.kind == result.KindDiagnosis {
			l = e.peak()
		}
		if l == nil || e.outOfCPU(l, 0) == "" && (l.users() > 1 || l.cost() < max(l.mean/2, longWait/2)) {
			return nil
		}
		p = &plateau{l, e.mean, fmt.Sprintf("it serves %s %s", perSecond(l.rps), l.describe()), result.Medium}
	}
	// A server that had become slower, or had begun to reject, only looks like one with a queue.
	if e.has(result.CauseRateLimit) || e.has(result.CauseDegradation, result.CauseWarmUp) && e.first != nil && e.last != nil && p.p50 < 1.6*max(e.first.p50, e.last.p50) {
		return nil
	}
	if how := e.outOfCPU(p.level, p.unloaded); how != "" {
		return e.cpuBound(p, how)
	}
	return e.pool(p)
}

func (e *evidence) cpuBound(p *plateau, how string) *result.Finding {
	// Garbage is waste, so it counts at a lower cost than computing does.
	collects := e.collects(p.level)
	if p.cost() < costly/3 && (e.last == nil || e.last.cost() < costly/3) {
		collects = ""
	}
	if p.cost() < costly && collects == "" && e.breach == "" && !p.throttled() {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseCPU, Severity: result.High, Confidence: result.High,
		Summary:  fmt.Sprintf("The CPU is the limit: each request costs %s of it, so throughput stops at %s.", result.FormatMillis(p.cost()), perSecond(p.rps)),
		Evidence: []string{p.evidence, how},
		Advice: e.advise("Cut or cache the hottest work. More threads will not help; more cores will.", advice{
			result.Node:   "Computing blocks the event loop, so move it to worker threads or run a process for each core.",
			result.Python: "The GIL lets one thread compute at a time, so run a worker process for each core.",
		}),
		Gain: fmt.Sprintf("halving the CPU for each request, or doubling the cores that work, gives about %s", perSecond(2*p.rps)),
	}
	if p.throttled() {
		f.Advice = append([]string{"Raise the container's CPU limit, or make requests cheaper."}, f.Advice...)
	}
	if collects != "" {
		f.Cause, f.Evidence = result.CauseGC, append(f.Evidence, collects)
		f.Summary = fmt.Sprintf("Allocation eats the CPU: each request costs %s of it, so throughput stops at %s.", result.FormatMillis(p.cost()), perSecond(p.rps))
		f.Advice = e.advise("Reuse buffers, stream in place of building large values, and give the heap more room.", advice{
			result.Go:     "Raise GOGC or set GOMEMLIMIT for quick relief, and keep hot buffers in a sync.Pool.",
			result.JVM:    "Enlarge the young generation for quick relief.",
			result.Node:   "Raise --max-semi-space-size for quick relief.",
			result.DotNet: "Use ArrayPool and Span, and keep arrays under the 85 kB of the large object heap.",
		})
		if p.Effort.Collecting == 0 && p.Effort.Paused == 0 && p.Effort.Allocated == 0 {
			f.Confidence = result.Medium
		}
	}
	if e.kind == result.KindRun || e.has(result.CauseConnectionSetup) {
		f.Severity = result.Medium
	}
	return f
}

// serviceTime is the mean latency over all loads that are well below the
// plateau. One user alone gives too few samples of a time that varies.
func (e *evidence) serviceTime(p *plateau) float64 {
	if e.first == nil || e.has(result.CauseWarmUp, result.CauseDegradation) {
		return p.unloaded
	}
	var light result.Span
	for _, l := range append(e.levels[:len(e.levels):len(e.levels)], e.last) {
		if l != nil && (l.users() == 1 || float64(l.users()) <= 0.75*p.rps*p.unloaded/1000) {
			light.Merge(l.latency.Span())
		}
	}
	return millis(light.Mean())
}

func (e *evidence) pool(p *plateau) *result.Finding {
	limit := max(int(math.Round(p.rps*e.serviceTime(p)/1000)), 1)
	// A reply this quick leaves the server idle only while it waits for perflab, or for the kernel.
	if instant := p.unloaded < 0.5 || e.server.Opaque() && p.unloaded < 1 && p.rps > 5000; instant && e.breach == "" || p.unloaded == 0 {
		return nil
	}
	e.limit = limit
	f := &result.Finding{
		Cause: result.CauseConcurrencyLimit, Severity: result.High, Confidence: p.confidence,
		Summary:  fmt.Sprintf("About %s served at once, and the rest queue, so throughput stops at %s.", map[bool]string{true: "1 request is", false: fmt.Sprint(limit, " requests are")}[limit == 1], perSecond(p.rps)),
		Evidence: []string{p.evidence},
		Advice: e.advise(fmt.Sprintf("Look for a pool, semaphore or lock of size %d: worker threads, database connections, a client's connections. Enlarge it, or do not hold it while waiting.", limit), advice{
			result.DotNet: "Replace .Result, .Wait() and Thread.Sleep with await. They hold pool threads, which .NET adds only one or two a second.",
			result.JVM:    "Check the executor's size, server.tomcat.threads.max and HikariCP's maximumPoolSize, which is 10 by default.",
			result.Node:   "A limit of 1 is a blocked event loop, such as by a Sync call. A limit of 4 is often libuv's pool: see UV_THREADPOOL_SIZE.",
			result.Python: "Add workers or threads, and keep blocking calls out of async handlers.",
			result.Go:     "Check SetMaxOpenConns, MaxConnsPerHost, and mutexes that are held across a wait.",
		}),
		Gain: fmt.Sprintf("%s would get up to %s at %s, in place of %s at %s", result.Plural(p.users(), "user"),
			perSecond(1000*float64(p.users())/p.unloaded), result.FormatMillis(p.unloaded), perSecond(p.rps), result.FormatMillis(p.mean)),
	}
	if p.Load.Rate > 0 {
		f.Gain = "a pool twice as large would serve up to " + perSecond(2*p.rps)
	}
	if e.server.Opaque() || p.Usage.Watched == 0 {
		f.Confidence = map[result.Level]result.Level{result.High: result.Medium, result.Medium: result.Low}[p.confidence]
		f.Evidence = append(f.Evidence, fmt.Sprintf("the server's CPU was not seen, so cpu_saturation or gc_pressure on %s remain possible", result.Plural(limit, "core")))
		f.Advice = append(f.Advice, "To tell a pool from a full CPU, diagnose it again with --pid or --metrics.")
	} else {
		f.Evidence = append(f.Evidence, fmt.Sprintf("the server uses only %.0f%% of one core meanwhile", 100*p.Usage.Cores()))
	}
	if limit > generous && e.breach == "" {
		f.Severity = result.Low
	} else if e.kind == result.KindRun {
		f.Severity = result.Medium
	}
	return f
}
