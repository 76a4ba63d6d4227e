package job

import (
	"sync"

	"perflab/analysis/result"
	"perflab/engine/store"
)

// Journal takes what a job has to store, and never makes it wait for the disk.
// What is handed to it must not change afterwards.
type Journal struct {
	mu      sync.Mutex
	pending store.Update
	unsaved bool
	changed chan struct{}
}

func newJournal(r result.Result) *Journal {
	return &Journal{pending: store.Update{Result: r}, changed: make(chan struct{}, 1)}
}

// Publish replaces the result, and has it stored with all that was added.
func (j *Journal) Publish(r result.Result) {
	j.mu.Lock()
	j.pending.Result, j.unsaved = r, true
	j.mu.Unlock()
	select {
	case j.changed <- struct{}{}:
	default:
	}
}

// AddInterval appends to the result's series.
func (j *Journal) AddInterval(i result.Interval) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.Intervals = append(j.pending.Intervals, i)
}

// AddSegment keeps a segment that has ended.
func (j *Journal) AddSegment(s result.Segment) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.Segments = append(j.pending.Segments, s)
}

// AddRecording keeps the profile of the result's target.
func (j *Journal) AddRecording(recording result.Packed) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.Recording = recording
}

func (j *Journal) latest() result.Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.pending.Result
}

func (j *Journal) dirty() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.unsaved
}

func (j *Journal) take() store.Update {
	j.mu.Lock()
	defer j.mu.Unlock()
	update := j.pending
	j.pending, j.unsaved = store.Update{Result: update.Result}, false
	return update
}

func (j *Journal) putBack(update store.Update) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.Segments = append(update.Segments, j.pending.Segments...)
	j.pending.Intervals = append(update.Intervals, j.pending.Intervals...)
	if j.pending.Recording == nil {
		j.pending.Recording = update.Recording
	}
	j.unsaved = true
}
