package fleet

import (
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
)

// merger lays the workers' readings on one time axis, in slots of one tick that count from 1. It adds histograms, and never averages a percentile.
type merger struct {
	emit func(*load.Reading)
	// slots are those after the emitted ones, which ended at until.
	slots    []*slot
	emitted  int
	until    time.Duration
	latency  result.Meter
	silences load.Silences
	losses   []result.Loss
	// open says that the last slot was emitted without a silent worker, which may yet report on it.
	open bool
}

type slot struct {
	load.Reading
	until     time.Duration
	users     map[int]int
	heard     []time.Duration
	latencies [][]byte
	// cpu and available are those of the busiest worker, which is the first to hold the load back.
	cpu, available time.Duration
}

func (m *merger) pending() int { return len(m.slots) }

// add takes a worker's reading, which comes after its last slot, and returns the slot that it went into.
func (m *merger) add(name string, r report, last int, started time.Time) int {
	reading, until := r.Reading, r.Until
	const farthest = 1 << 12 // a report cannot make it allocate more
	n := min(max(int((until+load.Tick/2)/load.Tick), last+1), m.emitted+farthest)
	t, from := &reading.Tally, until-reading.Width

	// The worker's clock may be wrong, but not about how long ago something was.
	skew := started.Add(from).Sub(reading.Start)
	for _, samples := range [][]result.Sample{t.Slowest, t.Errors} {
		for i := range samples {
			samples[i].Time = samples[i].Time.Add(skew).UTC().Truncate(time.Microsecond)
		}
	}
	// One worker's silence is none if another got a reply meanwhile.
	t.Silences = result.Histogram{}
	if m.open && n <= m.emitted {
		m.addLate(name, r, started)
		return n
	}
	for n = max(n, m.emitted+1); m.emitted+len(m.slots) < n; {
		m.slots = append(m.slots, &slot{users: map[int]int{}})
	}
	s := m.slots[n-m.emitted-1]
	for at := range reading.Heard.All() {
		s.heard = append(s.heard, from+at)
	}
	if s.available == 0 || float64(t.CPU)*float64(s.available) > float64(s.cpu)*float64(t.CPUAvailable) {
		s.cpu, s.available = t.CPU, t.CPUAvailable
	}
	s.until, s.users[r.Worker] = max(s.until, until), t.Users
	s.Workers = append(s.Workers, result.WorkerTallyOf(name, t))
	t.Latency, s.latencies = result.Histogram{}, append(s.latencies, r.Latency)
	s.Tally.Merge(t)
	return n
}

// addLate emits a reading that belongs to a slot which has gone ahead. It has no width, and starts within that slot.
func (m *merger) addLate(name string, r report, started time.Time) {
	for at := range r.Reading.Heard.All() {
		m.silences.Hear([]time.Duration{r.Until - r.Reading.Width + at})
	}
	late := &load.Reading{Start: started.Add(r.Until - min(r.Reading.Width, load.Tick)/2), Tally: r.Reading.Tally}
	t := &late.Tally
	late.Workers = []result.WorkerTally{result.WorkerTallyOf(name, t)}
	late.Workers[0].Late, t.Latency, t.CPU, t.CPUAvailable = true, result.Histogram{}, 0, 0
	_ = m.latency.AddBinary(r.Latency) // a worker of this protocol has written it
	m.latency.DrainInto(&t.Latency)
	m.emit(late)
}

// next emits the oldest slot, without the workers that are silent. One without a reading is covered by the next.
func (m *merger) next(started time.Time, silent []string) {
	s := &slot{}
	if m.emitted++; len(m.slots) > 0 {
		if s, m.slots = m.slots[0], m.slots[1:]; len(s.users) == 0 {
			return
		}
	}
	s.Start, s.Width = started.Add(m.until), max(s.until-m.until, 0)
	m.until += s.Width
	t := &s.Tally
	t.CPU, t.CPUAvailable, t.Users = s.cpu, s.available, 0
	for _, users := range s.users {
		t.Users += users
	}
	for _, latency := range s.latencies {
		_ = m.latency.AddBinary(latency) // a worker of this protocol has written it
	}
	m.latency.DrainInto(&t.Latency)
	m.silences.Hear(s.heard)
	if m.open = len(silent) > 0; !m.open {
		m.silences.DrainInto(&t.Silences)
	}
	for _, name := range silent {
		s.Workers = append(s.Workers, result.WorkerTally{Name: name, Silent: true})
	}
	s.Lost, m.losses = m.losses, nil
	m.emit(&s.Reading)
}
