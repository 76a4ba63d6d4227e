package report

import (
	"encoding/xml"
	"time"

	"perflab/analysis/result"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time      float64     `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Output    string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
}

// renderJUnit has a suite for each result and a case for each threshold. One that could not be decided is an error.
func renderJUnit(records []result.Record) string {
	var all junitSuites
	for _, record := range records {
		r := record.Result
		suite := junitSuite{Name: Safe(Title(r.Summary())), Timestamp: r.CreatedAt.UTC().Format("2006-01-02T15:04:05"), Output: Text(r)}
		if !r.StartedAt.IsZero() && !r.FinishedAt.IsZero() {
			suite.Time = r.FinishedAt.Sub(r.StartedAt).Round(time.Millisecond).Seconds()
		}
		for _, gate := range gatesOrCompletion(r) {
			c := junitCase{Name: Safe(gate.Threshold), Class: suite.Name}
			if problem := (&junitProblem{Safe(gate.Detail)}); gate.Undecided {
				c.Error, suite.Errors = problem, suite.Errors+1
			} else if !gate.Passed {
				c.Failure, suite.Failures = problem, suite.Failures+1
			}
			suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
		}
		all.Suites = append(all.Suites, suite)
		all.junitCounts = junitCounts{all.Tests + suite.Tests, all.Failures + suite.Failures, all.Errors + suite.Errors}
	}
	encoded, _ := xml.MarshalIndent(all, "", "  ") // these types always encode
	return xml.Header + string(encoded) + "\n"
}

// gatesOrCompletion gives a result without thresholds one case, so that a broken run never reads as a pass.
func gatesOrCompletion(r result.Result) []result.Gate {
	if len(r.Gates) > 0 {
		return r.Gates
	}
	gate := result.Gate{Threshold: "completed", Passed: r.Status == result.Completed && !r.Fruitless(), Detail: "it is " + string(r.Status)}
	if r.Error != nil {
		gate.Detail = r.Error.Message
	} else if r.Status == result.Completed {
		gate.Detail = "no request succeeded"
	}
	return []result.Gate{gate}
}
