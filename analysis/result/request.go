package result

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Seconds is a duration that reads as a number of seconds in JSON.
type Seconds float64

// Duration converts s, up to a century either way, so that no number from outside overflows.
func (s Seconds) Duration() time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(math.Round(float64(min(max(s, -century), century)) * float64(time.Second)))
}

// Mask stands in for a credential.
const Mask = "***"

// Request says what to send and how to reach the server. It is stored with
// ${NAME} unexpanded and with credentials masked.
type Request struct {
	// With a plan, URL is its base, and the headers and checks below apply to every step.
	URL string `json:"url"`
	// BaseURL is for callers whose URL may name the file of a plan. It is moved to URL before anything is stored.
	BaseURL string `json:"-"`
	// A plan comes as a file or as text. Digest tells whether the file has changed since.
	PlanFile string `json:"plan_file,omitempty"`
	Plan     string `json:"plan,omitempty"`
	Digest   string `json:"plan_digest,omitempty"`

	Method string `json:"method,omitempty"`
	// Headers are written as for curl: "Name: value".
	Headers    []string `json:"headers,omitempty"`
	Body       string   `json:"body,omitempty"`
	BodyFile   string   `json:"body_file,omitempty"`
	BasicAuth  string   `json:"basic_auth,omitempty"`
	Compressed bool     `json:"compressed,omitempty"`

	HTTP2           bool `json:"http2,omitempty"`
	Streams         int  `json:"streams,omitempty"`
	NewConnections  bool `json:"new_connections,omitempty"`
	FollowRedirects bool `json:"follow_redirects,omitempty"`

	Insecure   bool     `json:"insecure,omitempty"`
	CACert     string   `json:"cacert,omitempty"`
	Cert       string   `json:"cert,omitempty"`
	Key        string   `json:"key,omitempty"`
	Resolve    []string `json:"resolve,omitempty"`
	UnixSocket string   `json:"unix_socket,omitempty"`
	Proxy      string   `json:"proxy,omitempty"`

	// ExpectStatus holds codes ("201") and classes ("2xx").
	ExpectStatus []string `json:"expect_status,omitempty"`
	ExpectBody   []string `json:"expect_body,omitempty"`
	// ExpectJSON holds "path=value", or a path that only has to exist.
	ExpectJSON []string `json:"expect_json,omitempty"`

	// PID and MetricsURL say where to watch the target, if not at the process on its port.
	PID        int    `json:"pid,omitempty"`
	MetricsURL string `json:"metrics_url,omitempty"`
	// Profile asks to record the target during a run. PprofURL says where, if not at its own origin or process.
	Profile  bool   `json:"profile,omitempty"`
	PprofURL string `json:"pprof_url,omitempty"`

	// Workers is how many machines of a fleet send it. Without any, this one does.
	Workers int `json:"workers,omitempty"`

	// Dir is where the relative paths above started, if there are any.
	Dir string `json:"dir,omitempty"`
	// Masked names the fields above that lost a credential on their way to the store.
	Masked []string `json:"masked,omitempty"`
}

// Files points to the fields that name files.
func (r *Request) Files() []*string {
	return []*string{&r.PlanFile, &r.BodyFile, &r.CACert, &r.Cert, &r.Key}
}

// Planned reports whether r is a plan, and no single URL.
func (r *Request) Planned() bool { return r.PlanFile != "" || r.Plan != "" }

// Load says how hard to send, with every default filled in.
type Load struct {
	// Users is the number of requests in flight at most.
	Users int `json:"concurrent_users"`
	// GrowUsers makes Users a cap: a fixed rate adds users as it needs them.
	GrowUsers bool `json:"users_as_needed,omitempty"`
	// The load ends after Duration or Requests, whichever comes first; zero is no limit.
	Duration Seconds `json:"duration_seconds,omitempty"`
	Requests int64   `json:"requests,omitempty"`
	// Rate is arrivals a second. Without one, each user sends as soon as it has its reply.
	Rate    float64 `json:"rate,omitempty"`
	Poisson bool    `json:"poisson,omitempty"`
	// Phase is the part of a gap by which one worker's arrivals follow the first's.
	Phase float64 `json:"phase,omitempty"`
	// Stages vary the rate if there is one, and else the users. Rate or Users is then their peak.
	Stages Stages `json:"stages,omitempty"`
	// Think says that users pause between steps as their plan has it.
	Think bool `json:"think_time,omitempty"`
	// RateCap holds back users that would otherwise exceed an agent's cap.
	RateCap float64 `json:"rate_cap,omitempty"`
	WarmUp  Seconds `json:"warm_up_seconds,omitempty"`
	Timeout Seconds `json:"timeout_seconds"`
	// Drain is how long requests in flight at the deadline get to finish.
	Drain Seconds `json:"drain_seconds"`
	// Settle is a wait between opening the connections and the first request.
	Settle Seconds `json:"settle_seconds,omitempty"`
	// Block is the length of a comparison's blocks, if it was chosen.
	Block      Seconds  `json:"block_seconds,omitempty"`
	Thresholds []string `json:"thresholds,omitempty"`
	AbortOn    []string `json:"abort_on,omitempty"`
}

// ParseSeconds reads "1m30s", or a bare number of seconds.
func ParseSeconds(text string) (Seconds, error) {
	const endless = 1e300 // NaN is not below it either
	text = strings.ReplaceAll(text, " ", "")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) < endless {
		return Seconds(seconds), nil
	}
	if days, err := strconv.ParseFloat(strings.TrimSuffix(spelledUnits.Replace(text), "d"), 64); err == nil && math.Abs(days) < endless {
		return Seconds(days * 24 * 3600), nil
	}
	d, err := time.ParseDuration(spelledUnits.Replace(text))
	if err != nil {
		return 0, errors.New("write a time such as 500ms, 30s or 2m")
	}
	return Seconds(d.Seconds()), nil
}

var spelledUnits = strings.NewReplacer(
	"seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h", "days", "d", "day", "d",
)

// Rerouted reports whether connections go elsewhere than the URL says, so that its port tells nothing about who answers.
func (r Request) Rerouted() bool { return r.Proxy != "" || r.UnixSocket != "" || len(r.Resolve) > 0 }
