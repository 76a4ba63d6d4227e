// Package fleet spreads a test over workers, through NATS.
//
// What may hold a credential, which is the plan and what its set-up takes, travels as requests and replies, of which
// NATS keeps nothing. Orders and reports go through a JetStream stream, which carries them over an outage. No message
// names an instant: each machine counts from the moment at which it was told to go.
package fleet

import (
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/plan"
)

// Protocol changes whenever a message does, or the meaning of a plan.
const Protocol = 2

const (
	streamName = "PERFLAB"
	// rollCall is answered by every worker. Its reply keeps its form in all protocols.
	rollCall = "perflab.workers"
)

func callsOf(worker string) string { return "perflab.worker." + worker }

// subjects are those of one test.
type subjects string

// pulse says that the coordinator lives, and lists the workers that it has given up.
func (s subjects) pulse() string   { return "perflab.test." + string(s) + ".pulse" }
func (s subjects) bundle() string  { return "perflab.test." + string(s) + ".bundle" }
func (s subjects) orders() string  { return "perflab.log." + string(s) + ".orders" }
func (s subjects) reports() string { return "perflab.log." + string(s) + ".reports" }

// Patience says how long each side waits for the other. The zero value gives the defaults.
type Patience struct {
	// Coordinator is the silence after which a worker stops. With the drain, it has stopped within 10 s.
	Coordinator time.Duration
	// Worker is the silence after which a worker counts as lost. By then it has stopped by itself.
	Worker time.Duration
}

func (p Patience) filled() Patience {
	if p == (Patience{}) {
		return Patience{7 * time.Second, 10 * time.Second}
	}
	return p
}

const (
	pulseEvery = 250 * time.Millisecond
	// callPatience is for a reply that takes the worker no time.
	callPatience = 5 * time.Second
)

// presence is a worker's answer to the roll call.
type presence struct {
	Protocol int    `json:"protocol"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Busy     bool   `json:"busy"`
}

// call asks one worker for one of three things.
type call struct {
	Test  subjects `json:"test"`
	Claim *claim   `json:"claim,omitempty"`
	// SetUp has it send the steps of a plan that run once, with this timeout. Join gives it what those have taken.
	Plan  int           `json:"plan"`
	SetUp time.Duration `json:"set_up,omitempty"`
	Join  *load.Session `json:"join,omitempty"`
}

type claim struct {
	Protocol int        `json:"protocol"`
	Share    load.Share `json:"share"`
	// Size is that of the test's compressed parcel.
	Size int `json:"size"`
}

type reply struct {
	Error   *result.Error `json:"error,omitempty"`
	Session *load.Session `json:"session,omitempty"`
}

// parcel is what a worker fetches when it is claimed.
type parcel struct {
	Plans []*plan.Bundle `json:"plans"`
	// Together says that the plans take turns on the same connections.
	Together bool `json:"together"`
	// Confined keeps redirects to the hosts of the plans, which are the only ones that an agent has been allowed.
	Confined bool `json:"confined"`
}

type verb string

// A round is prepare and then start, and perhaps stop; or else it is finish. Each worker ends it with a last report.
const (
	prepare    verb = "prepare"
	start      verb = "start"
	stop       verb = "stop"
	finish     verb = "finish"
	abandon    verb = "abandon" // the set-up
	disconnect verb = "disconnect"
	release    verb = "release"
)

// order goes to all workers of a test.
type order struct {
	Verb  verb `json:"verb"`
	Round int  `json:"round"`
	Plan  int  `json:"plan"`
	// Load is that of the whole fleet.
	Load *result.Load `json:"load,omitempty"`
	// Lead is the worker that sends the steps of the tear-down that run once.
	Lead int `json:"lead"`
}

// report is one without any of its later fields if it only shows that the worker lives.
type report struct {
	Worker int `json:"worker"`
	// Number counts a worker's reports from 1.
	Number int  `json:"number"`
	Round  int  `json:"round"`
	Ready  bool `json:"ready,omitempty"`

	// Reading ends at Until, which counts from the round's start. Its own Start is by the worker's clock, as its samples are.
	Reading *load.Reading `json:"reading,omitempty"`
	Until   time.Duration `json:"until,omitempty"`
	// Latency is the reading's, which then has it only at two digits. Decoding it is most of a coordinator's work.
	Latency []byte `json:"latency,omitempty"`
	// Outcome makes it the last of the round. Gone says why the worker will send no more at all.
	Outcome *load.Outcome `json:"outcome,omitempty"`
	Gone    string        `json:"gone,omitempty"`
}

func reportOf(round int, reading *load.Reading, until time.Duration) report {
	r := report{Round: round, Reading: reading, Until: until}
	r.Latency, _ = reading.Tally.Latency.MarshalBinary() // it never fails
	reading.Tally.Latency = reading.Tally.Latency.Coarse()
	return r
}
