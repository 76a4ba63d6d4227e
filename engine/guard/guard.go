// Package guard decides what a Caller may dial, read, expand and spend. A
// person who types a URL or a path has consented to it. An agent has not, and
// it reads text that strangers wrote.
package guard

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// The default caps on an agent.
const (
	DefaultMaxUsers                   = 1000
	DefaultMaxRate                    = 250_000
	DefaultMaxDuration result.Seconds = 600
)

const agentVariables = "PERFLAB_VAR_"

// Caller is who asks for an operation.
type Caller struct {
	// Name is shown beside the results that the caller starts.
	Name  string
	Agent bool
	// Roots are the folders that an MCP client works in, if it said.
	Roots []string
	// CanAsk says that an agent's client can put a question to its person. Allowed are the hosts, with their ports, that they have said yes to.
	CanAsk  bool
	Allowed []string
}

// Policy is what the person who started this process has granted.
type Policy struct {
	hosts  allowList
	limits config.Agent
	nats   config.NATS
	// roots come from --root, and override a client's.
	roots []string
	// settings are the files that an agent cannot edit, the weakest first.
	settings   []config.Settings
	useProject bool
}

// NewPolicy combines the user's settings, the file named with --config and the flags, each overriding the one before.
func NewPolicy(flags config.Settings, configFile, root string) (*Policy, error) {
	settings, err := config.Trusted(configFile)
	if err != nil {
		return nil, err
	}
	p := &Policy{
		settings: settings, useProject: configFile == "",
		limits: config.Agent{MaxUsers: DefaultMaxUsers, MaxRate: DefaultMaxRate, MaxDuration: DefaultMaxDuration},
	}
	if !flags.Agent.Valid() {
		return nil, result.Invalidf("a cap on agents is out of range").WithFix("Give each --agent-max flag a positive value of at most a billion.")
	}
	for _, s := range append(settings[:len(settings):len(settings)], flags) {
		p.limits = config.Agent{
			ReadOnly: p.limits.ReadOnly || s.Agent.ReadOnly, MaxUsers: cmp.Or(s.Agent.MaxUsers, p.limits.MaxUsers),
			MaxRate: cmp.Or(s.Agent.MaxRate, p.limits.MaxRate), MaxDuration: cmp.Or(s.Agent.MaxDuration, p.limits.MaxDuration),
		}
		if s.NATS.URL != "" {
			p.nats = config.NATS{} // the credentials for one server are not for another
		}
		p.nats = config.NATS{
			URL: cmp.Or(s.NATS.URL, p.nats.URL), Creds: cmp.Or(s.NATS.Creds, p.nats.Creds),
			CACert: cmp.Or(s.NATS.CACert, p.nats.CACert), Cert: cmp.Or(s.NATS.Cert, p.nats.Cert), Key: cmp.Or(s.NATS.Key, p.nats.Key),
		}
		if err := p.hosts.add(s.Allow); err != nil {
			return nil, err
		}
	}
	if root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return nil, result.Invalidf("the root %s is not a folder", root).WithFix("Give --root the project's folder.")
		}
		p.roots = []string{root}
	}
	return p, nil
}

// NATS is where the workers are.
func (p *Policy) NATS() config.NATS {
	n := p.nats
	n.URL = cmp.Or(n.URL, os.Getenv("NATS_URL"))
	return n
}

// ForWorker returns the guard on a worker's traffic. Its orders come from afar, so not even its own machine is allowed unasked.
func (p *Policy) ForWorker() (*Guard, error) {
	if len(p.hosts) == 0 {
		return nil, result.Invalidf("a worker sends load only to the hosts that it is allowed, and none is").WithFix("Give --allow a name, *.domain, address or network.")
	}
	return &Guard{policy: p, agent: true, worker: true}, nil
}

// IsAgent reports whether the caller is one.
func (g *Guard) IsAgent() bool { return g.agent }

// CheckDirect refuses what would lead a connection elsewhere than the address that is checked.
func CheckDirect(req result.Request, who string) error {
	if req.Rerouted() {
		return forbiddenf("%s gets no proxy, Unix socket or address override", who).
			WithFix("Use the server's own URL. A person can run this test from the command line, on one machine.")
	}
	return nil
}

// Guard applies a Policy to one Caller. It is the plan.World of that caller's requests.
type Guard struct {
	policy        *Policy
	agent, worker bool
	roots         []string

	// MayAsk reports whether a person is there to allow a host. It may be nil.
	MayAsk func() bool
	// pending are the hosts that they have to be asked about. They can be dialled once approved.
	pending  []wire.Origin
	approved atomic.Bool
}

// For returns the caller's guard.
func (p *Policy) For(caller Caller) *Guard {
	g := &Guard{policy: p, agent: caller.Agent, roots: p.roots}
	if len(g.roots) == 0 {
		g.roots = caller.Roots
	}
	if len(g.roots) == 0 {
		g.roots = []string{"."}
	}
	return g
}

// WorkingFolder is where the caller's relative paths start.
func (g *Guard) WorkingFolder() string {
	dir := "."
	if g.agent {
		dir = g.roots[0]
	}
	dir, _ = filepath.Abs(dir) // without a working folder it is empty
	return dir
}

func forbiddenf(format string, args ...any) *result.Error {
	return result.Errorf(result.CodeForbidden, format, args...)
}

// Compile turns req into a plan, if the caller may send it. Where it leads is checked by CheckTarget and by the Network.
func (g *Guard) Compile(req result.Request) (*plan.Plan, error) {
	if err := CheckDirect(req, "an agent"); err != nil && g.agent {
		return nil, err
	}
	compile := plan.Compile
	if req.Workers != 0 {
		compile = plan.Pack
	}
	p, err := compile(req, g)
	if err != nil || !g.agent {
		return p, err
	}
	if p.RateCap = g.policy.limits.MaxRate; p.Bundle != nil {
		p.Bundle.RateCap = p.RateCap
	}
	MarkToolCalls(p)
	if g.policy.limits.ReadOnly {
		if err := checkReadOnly(p); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func checkReadOnly(p *plan.Plan) error {
	for _, step := range p.Steps {
		method := step.Message.Method
		for _, f := range step.Message.Header {
			// To a server behind CGI, an underscore is a hyphen.
			switch strings.ReplaceAll(strings.ToLower(f.Name), "_", "-") {
			case "x-http-method-override", "x-http-method", "x-method-override":
				method = "a method override"
			}
		}
		if method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions {
			return forbiddenf("this server is read-only, so an agent may not send %s", method).
				WithFix("Use GET, HEAD or OPTIONS. A person can restart perflab without --read-only.")
		}
	}
	return nil
}

// LoadHeader marks a request in MCP that is an agent's load.
const LoadHeader = "Perflab-Load"

// MarkToolCalls lets a perflab server tell p's steps from a client's. It listens on loopback too, and an
// agent that posed as its client could answer the question which is meant for a person.
func MarkToolCalls(p *plan.Plan) {
	for i := range p.Steps {
		m := &p.Steps[i].Message
		if slices.ContainsFunc(m.Header, func(f wire.Field) bool { return strings.HasPrefix(strings.ToLower(f.Name), "mcp-") }) {
			m.Header = append(m.Header, wire.Field{Name: LoadHeader, Value: "1"})
		}
	}
}

// Limit refuses a load past the caller's caps. Where the load sets no bound of its own, the cap becomes one.
func (g *Guard) Limit(load result.Load) (result.Load, error) {
	if !g.agent {
		return load, nil
	}
	caps := g.policy.limits
	if !withinItself(load) {
		return load, result.Invalidf("the stored load is not one that can be asked for").WithFix("Start a new test with `perflab run`.")
	}
	if load.GrowUsers {
		load.Users = min(load.Users, caps.MaxUsers)
	}
	if load.Rate == 0 {
		load.RateCap = caps.MaxRate
	}
	total := load.Duration + load.WarmUp
	if load.Duration == 0 {
		// The total is not added up again, because rounding could take it past the cap.
		load.Duration, total = caps.MaxDuration-load.WarmUp, caps.MaxDuration
		if load.Duration <= 0 {
			total = load.WarmUp + 1
		}
	}
	switch {
	case load.Users > caps.MaxUsers:
		return load, forbiddenf("an agent may use %d users, not %d", caps.MaxUsers, load.Users).
			WithFix("Lower --users. A person can raise the cap with --agent-max-users.").WithLimit(float64(caps.MaxUsers))
	case load.Rate > caps.MaxRate:
		return load, forbiddenf("an agent may send %g requests a second, not %g", caps.MaxRate, load.Rate).
			WithFix("Lower --rate. A person can raise the cap with --agent-max-rate.").WithLimit(caps.MaxRate)
	}
	return load, g.CheckDuration(total)
}

// withinItself reports whether Users, Rate and the times bound a load. One that came in a baseline file may say anything.
func withinItself(load result.Load) bool {
	peak := cmp.Or(load.Rate, float64(load.Users))
	return min(load.Duration, load.WarmUp) >= 0 && load.Rate >= 0 && !slices.ContainsFunc(load.Stages, func(s result.Stage) bool { return s.Level > peak })
}

// Bound ends an agent's test well after its cap. No check beforehand can tell how long a set-up or a slow server will take.
func (g *Guard) Bound(ctx context.Context, load *result.Load) (context.Context, context.CancelFunc) {
	if !g.agent || load == nil {
		return ctx, func() {}
	}
	const longestDrain = 30
	limit := g.policy.limits.MaxDuration
	return context.WithTimeoutCause(ctx, (1.5*limit + 2*min(load.Drain, longestDrain)).Duration(),
		result.Errorf(result.CodeAborted, "an agent may send for %g s in all, and the test went well past that", limit).
			WithFix("Shorten the set-up, or lower --timeout. A person can raise the cap with --agent-max-duration."))
}

// AtMost shortens a default duration to the caller's cap.
func (g *Guard) AtMost(duration result.Seconds) result.Seconds {
	if g.agent {
		return min(duration, g.policy.limits.MaxDuration)
	}
	return duration
}

// CheckDuration refuses an experiment that would send for longer than the caller's cap.
func (g *Guard) CheckDuration(total result.Seconds) error {
	if limit := g.policy.limits.MaxDuration; g.agent && total > limit {
		return forbiddenf("an agent may send for %g s in all, not %g s", limit, total).
			WithFix("Lower --duration. A person can raise the cap with --agent-max-duration.")
	}
	return nil
}

// CheckIntrusion refuses a read-only agent what pauses a program or changes its code.
func (g *Guard) CheckIntrusion(asked bool) error {
	if asked && g.agent && g.policy.limits.ReadOnly {
		return forbiddenf("this server is read-only, so an agent may neither dump a heap nor load the JDBC agent").
			WithFix("Record without --heap and --sql. A person can restart perflab without --read-only.")
	}
	return nil
}

// Getenv expands one ${NAME}.
func (g *Guard) Getenv(name string) (string, error) {
	if g.agent && !strings.HasPrefix(name, agentVariables) {
		return "", forbiddenf("an agent may not read ${%s}", name).
			WithFix("Use a variable whose name starts with PERFLAB_VAR_. A person sets it in the environment of perflab.")
	}
	return getenv(name)
}

func getenv(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", result.Invalidf("${%s} is not set", name).
			WithFix("Set the variable in the environment of perflab. To send the text itself, write $${NAME}.")
	}
	return value, nil
}

// OriginHeaders gives the headers that the settings add for origin. An agent
// can edit the project's file, so that one expands only what the caller could.
func (g *Guard) OriginHeaders(origin wire.Origin) ([]wire.Field, error) {
	fields := map[string]wire.Field{}
	collect := func(settings config.Settings, lookup func(string) (string, error)) error {
		for _, url := range config.SortedKeys(settings.Origins) {
			location, err := plan.ParseURL(url)
			if err != nil || location.Target != "/" {
				return result.Invalidf("%q in the settings is not an origin", url).WithFix("Write it like http://localhost:8080, without a path.")
			}
			if location.Origin != origin {
				continue
			}
			headers := settings.Origins[url].Headers
			for _, name := range config.SortedKeys(headers) {
				value, err := plan.Expand(headers[name], lookup)
				if err != nil {
					return err
				}
				fields[strings.ToLower(name)] = wire.Field{Name: name, Value: value}
			}
		}
		return nil
	}
	for _, settings := range g.policy.settings {
		if err := collect(settings, getenv); err != nil {
			return nil, err
		}
	}
	project, err := g.projectSettings()
	if err == nil {
		err = collect(project, g.Getenv)
	}
	var header []wire.Field
	for _, name := range config.SortedKeys(fields) {
		header = append(header, fields[name])
	}
	return header, err
}
