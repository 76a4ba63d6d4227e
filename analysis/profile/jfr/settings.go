package jfr

import (
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// views has what each class of event can answer.
var views = map[string][]result.View{
	executionSample:   {result.ViewHotspots, result.ViewCallers},
	cpuTimeSample:     {result.ViewHotspots, result.ViewCallers},
	allocationSample:  {result.ViewAllocations},
	allocationInTLAB:  {result.ViewAllocations},
	allocationOutside: {result.ViewAllocations},
	monitorEnter:      {result.ViewLocks},
	threadPark:        {result.ViewLocks},
	socketRead:        {result.ViewIO},
	socketWrite:       {result.ViewIO},
	fileRead:          {result.ViewIO},
	fileWrite:         {result.ViewIO},
	agentExecution:    {result.ViewSQL},
}

// settings is what a recording says of how it was made.
type settings struct {
	watched []result.View
	// period is the time between samples in the latest chunk that gives it, or zero.
	period time.Duration
}

// read comes before a chunk's other events, since the JVM may write its settings last.
func (s *settings) read(c *chunk) {
	var finest time.Duration
	for event := range c.events(func(of *class) bool { return of.name == activeSetting }) {
		subject := c.classes[event.get("id").integer()]
		if subject == nil {
			continue
		}
		switch name, setting := event.get("name").text(), event.get("value").text(); {
		case name == "enabled" && setting == "true":
			s.watch(views[subject.name]...)
		case name == "period" && subject.name == executionSample:
			period, err := time.ParseDuration(strings.ReplaceAll(setting, " ", ""))
			if err == nil && period > 0 && (finest == 0 || period < finest) {
				finest = period
			}
		}
	}
	if finest > 0 {
		s.period = max(finest, time.Millisecond) // the JVM samples no faster, whatever it is asked
	}
}

func (s *settings) watch(views ...result.View) {
	for _, view := range views {
		if !slices.Contains(s.watched, view) {
			s.watched = append(s.watched, view)
		}
	}
}
