package jvm

import (
	"fmt"
	"strings"
)

const (
	// stackDepth is enough for the stacks of application servers, which the JVM's 64 frames are not.
	stackDepth = "stackdepth=512"
	// maxSize bounds a recording. Beyond it the JVM drops the oldest part.
	maxSize = "maxsize=250M"
)

// event is one that is switched on, with its settings as name=value.
type event struct{ name, settings string }

// events are all that a recording holds. Starting from none leaves out those with the environment, the system
// properties and command lines. A JVM ignores the events and settings that it does not know.
func events(sql bool) []event {
	// People have to copy these, so defaults are left out. Only the events of I/O have no stacks by default.
	const (
		locks = "threshold=100us"
		force = "stackTrace=true threshold=100us"
		io    = force + " throttle=off" // from JDK 25, a throttle would make the totals too low
	)
	all := []event{
		{"jdk.ActiveSetting", ""},
		{"jdk.DataLoss", ""},
		{"jdk.ExecutionSample", "period=5ms"},
		{"jdk.ObjectAllocationSample", "throttle=300/s"},
		{"jdk.JavaMonitorEnter", locks},
		{"jdk.ThreadPark", locks},
		{"jdk.SocketRead", io},
		{"jdk.SocketWrite", io},
		{"jdk.FileRead", io},
		{"jdk.FileWrite", io},
		{"jdk.FileForce", force},
	}
	if sql {
		all = append(all, event{"perflab.Execution", ""}, event{"perflab.Fetch", ""})
	}
	return all
}

func (e event) all() []string { return strings.Fields("enabled=true " + e.settings) }

// inlineSettings spells the events as options of a recording, which JDK 17 and later accept.
func inlineSettings(events []event) []string {
	options := []string{"settings=none"}
	for _, e := range events {
		for _, setting := range e.all() {
			options = append(options, "+"+e.name+"#"+setting)
		}
	}
	return options
}

// settingsFile spells them as a .jfc file, which every JDK accepts.
func settingsFile(events []event) []byte {
	// Before JDK 17 a number and its unit stand apart.
	spaced := strings.NewReplacer("ms", " ms", "us", " us")
	file := []byte(`<?xml version="1.0" encoding="UTF-8"?><configuration version="2.0">`)
	for _, e := range events {
		file = fmt.Appendf(file, `<event name=%q>`, e.name)
		for _, setting := range e.all() {
			name, value, _ := strings.Cut(setting, "=")
			file = fmt.Appendf(file, `<setting name=%q>%s</setting>`, name, spaced.Replace(value))
		}
		file = append(file, `</event>`...)
	}
	return append(file, `</configuration>`...)
}
