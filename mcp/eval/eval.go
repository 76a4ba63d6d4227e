// Package eval scores a model: it gives it tasks in plain words against a real server and real targets, and checks
// which tools it calls and that its answers rest on what they return.
package eval

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"slices"
	"sync"

	"perflab/analysis/result"
	"perflab/mcp/agent"
)

// Options say what to score.
type Options struct {
	// Binary is the perflab to run as the server.
	Binary string
	// Model is nil for the careful script.
	Model agent.Model
	// Careless adds the careless scripts, which test the server and not Model.
	Careless bool
	Repeat   int
	// Only holds names, or patterns such as logs*.
	Only []string
}

// entry is a scenario, with a careless script if slip is set.
type entry struct {
	name     string
	scenario scenario
	slip     *slip
}

// suite is what the trials of one run share.
type suite struct {
	binary, dir string
	model       agent.Model
	bookshop    func() (jar string, err error)
}

func scenarios() []scenario {
	return slices.Concat(loadScenarios(), logScenarios(), profileScenarios())
}

func (o Options) entries() (all []entry, err error) {
	for _, s := range scenarios() {
		all = append(all, entry{s.name, s, nil})
	}
	for _, s := range slips() {
		if o.Careless {
			all = append(all, entry{"careless-" + s.name, s.scenario, &s})
		}
	}
	matches := func(pattern string, e entry) bool {
		matched, _ := path.Match(pattern, e.name) // a malformed pattern matches nothing, and is reported as such
		return matched
	}
	for _, pattern := range o.Only {
		if !slices.ContainsFunc(all, func(e entry) bool { return matches(pattern, e) }) {
			return nil, result.Invalidf("no scenario is named %q", pattern).WithFix("See `perflab eval --list`. The careless scripts do not run beside a language model.")
		}
	}
	return slices.DeleteFunc(all, func(e entry) bool {
		return len(o.Only) > 0 && !slices.ContainsFunc(o.Only, func(pattern string) bool { return matches(pattern, e) })
	}), nil
}

// List describes what Run would try.
func List(o Options) (Listing, error) {
	entries, err := o.entries()
	var listing Listing
	for _, e := range entries {
		listed := Listed{Name: e.name, Task: e.scenario.task, Needs: e.scenario.needs}
		for _, s := range slices.MinFunc(e.scenario.routes, func(a, b route) int { return len(a) - len(b) }) {
			listed.Tools = append(listed.Tools, s.tool)
		}
		listing.Scenarios = append(listing.Scenarios, listed)
	}
	return listing, err
}

// Run tries one scenario at a time, because two would spoil each other's numbers. watch gets each score when it is complete.
// After an error, such as a model that cannot be reached, the report holds what was scored until then.
func Run(ctx context.Context, o Options, watch func(Score)) (Report, error) {
	report := Report{Repeat: o.Repeat, Scores: []Score{}}
	if o.Model != nil {
		report.Model = o.Model.String()
	}
	if o.Repeat < 1 {
		return report, result.Invalidf("a scenario cannot be tried %d times", o.Repeat).WithFix("Set --repeat to 1 or more.")
	}
	entries, err := o.entries()
	if err != nil {
		return report, err
	}
	dir, err := os.MkdirTemp("", "perflab-eval")
	if err != nil {
		return report, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the scores stand either way
	s := &suite{o.Binary, dir, o.Model, sync.OnceValues(func() (string, error) { return buildBookshop(ctx, dir) })}
	for _, e := range entries {
		score := Score{Name: e.name, Scripted: o.Model == nil || e.slip != nil, Missing: missing(e.scenario.needs)}
		for score.Missing == "" && score.Trials < o.Repeat && err == nil {
			err = s.try(ctx, e, &score)
		}
		if score.Trials > 0 || err == nil {
			report.add(score)
			watch(score)
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

func missing(programs []string) string {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			return name
		}
	}
	return ""
}

// try adds one trial to the score. It returns an error only if going on would say nothing about the model.
func (s *suite) try(ctx context.Context, e entry, score *Score) error {
	st := &stage{ctx: ctx, suite: s}
	defer st.close()
	var conversation *agent.Conversation
	err := st.open(e.scenario.setup)
	if err != nil {
		err = result.Errorf(result.CodeInternal, "cannot set up %s: %v", e.name, err).WithFix("Mend that, or choose other scenarios with --only.")
	} else {
		conversation, err = st.client.Ask(ctx, s.player(e, st), st.replacer().Replace(e.scenario.task), nil)
	}
	if ctx.Err() != nil {
		return result.Errorf(result.CodeAborted, "stopped during %s", e.name).WithFix("Choose the remaining scenarios with --only.")
	} else if err != nil && result.AsError(err).Code != result.CodeAborted { // which is a model that goes round in circles
		return err
	}
	if err == nil {
		err = e.judge(conversation, st)
	}
	score.add(conversation, err)
	if e.slip != nil && err == nil && (score.Recovery == nil || *score.Recovery < e.slip.recovery(conversation)) {
		score.Recovery = new(e.slip.recovery(conversation))
	}
	return nil
}

func (s *suite) player(e entry, st *stage) agent.Model {
	model := s.model
	if e.slip != nil {
		model = careless{*e.slip, st.replacer()}
	} else if model == nil {
		model = careful{e.scenario.routes[0], e.scenario.remark, st.replacer()}
	}
	if st.program != nil {
		return launcher{model, st}
	}
	return model
}

func (e entry) judge(c *agent.Conversation, st *stage) error {
	if c.Turns[len(c.Turns)-1].GaveUp {
		return errors.New("it gave up: " + result.Clip(c.Answer(), 600))
	}
	if e.slip != nil {
		if err := e.slip.wasMade(c); err != nil {
			return err
		}
	}
	return e.scenario.judge(c, st.replacer())
}
