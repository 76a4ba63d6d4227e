package dashboard

import (
	"fmt"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/key"

	"perflab/analysis/result"
	"perflab/engine"
)

// entry is what a form's fields come to.
type entry struct {
	request result.Request
	rival   string
	load    engine.LoadRequest
	slo     []string
	capture engine.CaptureRequest
	dry     bool
}

// fieldKind says what one line of a form takes. apply gets a text that is not empty.
type fieldKind struct {
	label, placeholder string
	apply              func(e *entry, text string) error
	// isURL marks the fields that have to be filled, and that get suggestions.
	isURL bool
	// isChoice marks one that is ticked and not typed. Its placeholder says what the tick does.
	isChoice bool
	// isPlan marks one that takes nothing but a plan's file, and may stay empty.
	isPlan bool
	// underPlan replaces the placeholder where a plan is given.
	underPlan string
	// only, unless nil, says whether the field applies. One that does not is neither shown nor sent.
	only func(*formScreen) bool
}

// asPlanned stands in a field whose value a plan has, unless the person types one.
const asPlanned = "as in the plan"

func (k fieldKind) planned(placeholder string) fieldKind {
	k.underPlan = placeholder
	return k
}

func unplanned(f *formScreen) bool { return !f.planned() }

func choiceField(label, meaning string, field func(*entry) *bool) fieldKind {
	return fieldKind{label: label, placeholder: meaning, isChoice: true, apply: func(e *entry, _ string) error { *field(e) = true; return nil }}
}

func urlField(label string, set func(*entry, string)) fieldKind {
	return fieldKind{label: label, placeholder: "such as localhost:8080/health, or a plan's file", isURL: true, apply: func(e *entry, text string) error {
		if isFile(text) {
			set(e, expandHome(text))
			return nil
		}
		set(e, text)
		return engine.CheckURL(text)
	}}
}

// loadField checks a number against the limits of a load.
func loadField[N int | float64 | result.Seconds](label, placeholder string, parse func(string) (N, error), field func(*engine.LoadRequest) **N) fieldKind {
	return fieldKind{label: label, placeholder: placeholder, apply: func(e *entry, text string) error {
		value, err := parse(text)
		if err != nil {
			return result.Invalidf("%q is not a number that fits here", text).WithFix("Write it like 20, or leave it empty.")
		}
		var alone engine.LoadRequest
		*field(&alone), *field(&e.load) = &value, &value
		_, err = alone.Resolve()
		return err
	}}
}

func usersField(label, placeholder string) fieldKind {
	return loadField(label, placeholder, strconv.Atoi, func(l *engine.LoadRequest) **int { return &l.Users })
}

func durationField(placeholder string) fieldKind {
	return loadField("Duration", placeholder, result.ParseSeconds, func(l *engine.LoadRequest) **result.Seconds { return &l.Duration })
}

func rateField(label, placeholder string) fieldKind {
	parse := func(text string) (float64, error) { return strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64) }
	return loadField(label, placeholder, parse, func(l *engine.LoadRequest) **float64 { return &l.Rate })
}

var (
	fieldURL  = urlField("URL", func(e *entry, url string) { e.request.URL = url })
	fieldBase = fieldKind{label: "Base URL", placeholder: "as in the plan, or another server", only: func(f *formScreen) bool { return f.fields[0].holdsFile },
		apply: func(e *entry, text string) error { e.request.BaseURL = text; return engine.CheckURL(text) }}
	fieldPlan = fieldKind{label: "Plan", placeholder: "none, or a file to send to both servers", isPlan: true, only: func(f *formScreen) bool { return !f.fields[0].holdsFile },
		apply: func(e *entry, text string) error { e.request.PlanFile = expandHome(text); return nil }}
	fieldUsers = usersField("Users", "10").planned(asPlanned)
	fieldDry   = choiceField("Dry run", "send each step once, and show the exchanges", func(e *entry) *bool { return &e.dry })
	fieldRate  = rateField("Rate", "as fast as replies come, or requests a second").planned(asPlanned)
	fieldSLO   = fieldKind{label: "Objective", placeholder: "none, or such as p99<200ms", apply: func(e *entry, text string) error {
		e.slo = []string{text}
		return engine.CheckSLO(text)
	}}
	fieldProfile = choiceField("Profile", "record the server meanwhile: Go, a JVM or Node", func(e *entry) *bool { return &e.request.Profile })
	fieldProgram = fieldKind{label: "Target", placeholder: "a file, a pid, or a URL such as localhost:6060", isURL: true, apply: func(e *entry, text string) error {
		var pid int
		if _, err := fmt.Sscanf(text, offeredJVM, &pid); err == nil {
			text = strconv.Itoa(pid)
		}
		e.capture.Target = expandHome(text)
		return nil
	}}
	requestFields = []fieldKind{
		{label: "Workers", placeholder: "none: this machine sends", only: func(f *formScreen) bool { return f.lab.HasNATS() }, apply: func(e *entry, text string) (err error) {
			if e.request.Workers, err = strconv.Atoi(text); err != nil || e.request.Workers < 0 {
				return result.Invalidf("%q is not a number of workers", text).WithFix("Write it like 3, or leave it empty.")
			}
			return nil
		}},
		{label: "Method", placeholder: "GET, or POST with a body", only: unplanned, apply: func(e *entry, text string) error { e.request.Method = text; return nil }},
		{label: "Header", placeholder: "none, or such as Authorization: Bearer ${TOKEN}", apply: func(e *entry, text string) error {
			if e.request.Headers = []string{text}; !strings.Contains(text, ":") {
				return result.Invalidf("write it as Name: value")
			}
			return nil
		}},
		{label: "Body", placeholder: "none", only: unplanned, apply: func(e *entry, text string) error { e.request.Body = text; return nil }},
	}
)

// offeredJVM leads a JVM's name among a form's suggestions.
const offeredJVM = "pid %d: "

// formKind is one kind of test that a form can start.
type formKind struct {
	key    key.Binding
	title  string
	fields []fieldKind
	// demo has a path of the demo for each URL, to use when nothing better is known.
	demo  []string
	start func(s *shared, e entry) (result.Result, error)
}

var formKinds = []formKind{
	{keyNew, "Run a load test", []fieldKind{fieldURL, fieldBase, fieldUsers, durationField("10s").planned(asPlanned), fieldRate, fieldProfile, fieldDry}, []string{"/fast"},
		func(s *shared, e entry) (result.Result, error) {
			return s.lab.StartRun(s.ctx, person, engine.RunRequest{Request: e.request, Load: e.load})
		}},
	{keyCompare, "Compare two endpoints", []fieldKind{
		urlField("Baseline", func(e *entry, url string) { e.request.URL = url }).planned("a server, such as localhost:8080"),
		urlField("Candidate", func(e *entry, url string) { e.rival = url }).planned("another server, or another plan if the baseline is one"),
		fieldPlan, fieldBase, fieldUsers, durationField("10s a side").planned(asPlanned), fieldRate,
	}, []string{"/database-simulation", "/optimized-version"},
		func(s *shared, e entry) (result.Result, error) {
			return s.lab.StartComparison(s.ctx, person, engine.CompareRequest{Baseline: e.request.URL, Candidate: e.rival, Request: e.request, Load: e.load})
		}},
	{keyDiagnose, "Find out why an endpoint is slow", []fieldKind{fieldURL, fieldBase, fieldSLO, usersField("Most users", "256"), durationField("30s")}, []string{"/slow-thread-sleep"},
		func(s *shared, e entry) (result.Result, error) {
			return s.lab.StartDiagnosis(s.ctx, person, engine.DiagnoseRequest{Request: e.request, SLO: e.slo, Users: e.load.Users, Duration: e.load.Duration})
		}},
	{keyCapacity, "Find the highest rate that it can take", []fieldKind{fieldURL, fieldBase, fieldSLO, rateField("Most rate", "no limit")}, []string{"/cpu-heavy"},
		func(s *shared, e entry) (result.Result, error) {
			return s.lab.StartCapacity(s.ctx, person, engine.CapacityRequest{Request: e.request, SLO: e.slo, MaxRate: e.load.Rate})
		}},
	{keyRecord, "Read a profile, or record a running program", []fieldKind{
		fieldProgram, durationField("10s"),
		choiceField("Heap", "look for leaks instead; a JVM pauses for its heap dump", func(e *entry) *bool { return &e.capture.Heap }),
		choiceField("SQL", "also record a JVM's statements", func(e *entry) *bool { return &e.capture.SQL }),
	}, []string{""},
		func(s *shared, e entry) (result.Result, error) {
			e.capture.Duration = e.load.Duration
			return s.lab.Profile(s.ctx, person, e.capture)
		}},
}

func (k formKind) sendsLoad() bool { return k.key.Help() != keyRecord.Help() }
