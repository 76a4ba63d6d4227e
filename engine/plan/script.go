package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

const maxSteps = 500

// Scenario is steps that a user sends in turn.
type Scenario struct {
	// Share is of all iterations, and those of a plan add up to 1.
	Share float64
	// Steps and Tables are indices into those of the plan. Each iteration takes a new row of these tables.
	Steps, Tables []int
}

// script compiles a plan that was written as one.
type script struct {
	*compiler
	mistakes
	doc   document
	lines []string
	// given overrides the document.
	given result.Request
	plan  *Plan
	// base is what paths start with, and own is what the document itself would have had there.
	base, own string
	chores    []Step
	// sendable says for each of the document's headers whether any step has the values for it.
	sendable []bool
	// forbidden says that a guard has refused some part.
	forbidden bool
}

func (c *compiler) path(file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(c.dir, file)
}

func (c *compiler) script(req result.Request) (*Plan, error) {
	text, name := []byte(req.Plan), "the plan"
	var err error
	switch {
	case req.Method != "" || req.Body != "" || req.BodyFile != "":
		return nil, result.Invalidf("each step of a plan has its own method and body").WithFix("Drop --method and --body, and set them in the steps.")
	case req.Plan != "" && req.PlanFile != "":
		return nil, result.Invalidf("a plan was given both as text and as a file").WithFix("Drop --plan, or the text.")
	case req.PlanFile != "":
		name, c.dir = req.PlanFile, filepath.Dir(req.PlanFile)
		if text, err = c.world.ReadFile(req.PlanFile); err != nil {
			return nil, err
		}
	}
	if len(text) > maxPlan {
		return nil, result.Invalidf("%s is larger than %d MiB", name, maxPlan>>20).WithFix("Put large bodies into files, with body_file.")
	}
	s := &script{compiler: c, given: req, plan: &Plan{Secrets: c.secrets, Cookies: true}}
	var ok bool
	if s.doc, ok = decode(text, &s.mistakes); ok {
		s.lines, s.sendable = strings.Split(string(result.Text(text)), "\n"), make([]bool, len(s.doc.Headers))
		s.compile()
	}
	if len(s.mistakes) > 0 {
		return nil, s.report(name)
	}

	p := s.plan
	req.URL = cmp.Or(s.base, s.own)
	p.Stored, p.Name = c.storable(req), cmp.Or(s.doc.Name, req.PlanFile, result.Plural(len(p.Steps), "step"))
	if req.PlanFile != "" {
		digest := sha256.Sum256(text)
		p.Stored.Digest = hex.EncodeToString(digest[:6])
	} else if c.literalSecrets || c.secrets.Echoes(req.Plan) != req.Plan {
		p.Stored.Plan, p.Stored.Masked = result.Mask, append(p.Stored.Masked, "plan")
	}
	return p, nil
}

func (s *script) report(name string) error {
	slices.SortStableFunc(s.mistakes, func(a, b result.Mistake) int { return a.Line - b.Line })
	shown := s.mistakes[:min(len(s.mistakes), maxMistakes)]
	if shown[0].Line == 0 {
		return result.Invalidf("%s", s.secrets.Echoes(shown[0].Message)).WithFix(shown[0].Fix)
	}
	for i := range shown {
		shown[i].Message, shown[i].Fix = result.Clip(s.secrets.Echoes(shown[i].Message), 200), inPlanWords(shown[i].Fix)
	}
	problem := result.Invalidf("%s, line %d: %s", name, shown[0].Line, shown[0].Message).WithFix(shown[0].Fix)
	if s.forbidden {
		problem.Code = result.CodeForbidden
	}
	if problem.Mistakes = shown; len(shown) > 1 {
		problem.Message = fmt.Sprintf("%s has %d mistakes; the first is on line %d: %s", name, len(s.mistakes), shown[0].Line, shown[0].Message)
	}
	return problem
}

// inPlanWords puts advice that names flags into the words of a plan, where it has a key for them.
func inPlanWords(fix string) string {
	fix = strings.NewReplacer(`--header as "Name: value"`, "header as Name: value", "--expect-", "expect.", "--users", "users", "--user", "basic_auth").Replace(fix)
	flags := regexp.MustCompile(`--(body-file|body|method|duration|requests|rate|poisson|warm-up|timeout|abort-on|new-connections|http2|cacert|cert|key)\b`)
	return flags.ReplaceAllStringFunc(fix, func(flag string) string { return strings.ReplaceAll(flag[len("--"):], "-", "_") })
}

// fail puts a bad reference on the line that has it, from line on. Line 0 stands for an argument.
func (s *script) fail(line int, err error) { s.failFrom(line, line, err) }

func (s *script) failFrom(start, line int, err error) {
	for _, cause := range causes(err) {
		problem, at := result.AsError(cause), line
		if bad, ok := errors.AsType[*badReferenceError](cause); ok && start > 0 && len(s.mistakes) < 10*maxMistakes {
			if n := slices.IndexFunc(s.lines[min(start-1, len(s.lines)):], func(l string) bool { return strings.Contains(l, bad.text) }); n >= 0 {
				at = start + n
			}
		}
		s.addf(at, problem.Fix, "%s", problem.Message)
		s.forbidden = s.forbidden || problem.Code == result.CodeForbidden
	}
}

func (s *script) compile() {
	doc, p := &s.doc, s.plan
	if len(doc.Steps) > 0 {
		if len(doc.Scenarios) > 0 {
			s.addf(doc.at("steps"), "Move these steps into a scenario.", "the plan has both steps and scenarios")
		}
		doc.Scenarios = append(doc.Scenarios, scenarioSection{place: place{line: doc.at("steps")}, Steps: doc.Steps})
	}
	all := slices.Concat(doc.SetUp, doc.TearDown)
	for _, scenario := range doc.Scenarios {
		all = append(all, scenario.Steps...)
	}
	if len(all) > maxSteps {
		s.addf(doc.line, "Split it, or put what differs between its steps into data.", "the plan has %d steps, and may have %d", len(all), maxSteps)
		return
	} else if len(doc.Scenarios) == 0 && !doc.faulty {
		s.addf(doc.line, "Write them under steps: or scenarios:.", "the plan has no steps to send as load")
	}
	s.learnWritten(all)
	s.readTables()
	s.scope = &scope{tables: p.Tables, slots: &p.Slots, known: map[string]bool{}}
	for _, step := range all {
		for _, name := range step.gives() {
			if !slices.Contains(p.Slots, name) {
				p.Slots = append(p.Slots, name)
			}
		}
	}
	s.findBase()

	s.addChores(doc.SetUp, result.SetUp, false)
	shared := maps.Clone(s.scope.known)
	s.addChores(doc.SetUp, result.SetUp, true)
	ready := s.scope.known
	s.addScenarios(ready)
	s.scope.known = maps.Clone(ready)
	s.addChores(doc.TearDown, result.TearDown, true)
	s.scope.known = shared
	s.addChores(doc.TearDown, result.TearDown, false)
	p.Steps = append(p.Steps, s.chores...)

	s.learnSet(all)
	s.checkUnsentHeaders()
	p.bindTables()
	s.readLoad()
	s.readOptions()
}

func (s *script) readTables() {
	for _, entry := range s.doc.Data {
		t := &Table{Name: entry.Key, Order: cmp.Or(Order(entry.Value.Order), InTurn)}
		s.plan.Tables = append(s.plan.Tables, t)
		if entry.Value.File == "" {
			if !entry.Value.faulty {
				s.addf(entry.Line, "Give it the path of a CSV file.", "the data %s has no file", result.Clip(entry.Key, 60))
			}
			continue
		}
		file, err := s.world.ReadFile(s.path(entry.Value.File))
		if err == nil {
			err = t.read(entry.Value.File, file, entry.Value.Delimiter)
		}
		if s.fail(entry.Value.at("file"), err); err != nil {
			t.ends = nil
		}
	}
}

func (s *script) addChores(sections []stepSection, part result.Part, perUser bool) {
	for i, section := range sections {
		if section.PerUser == perUser {
			s.chores = append(s.chores, s.section(section, part))
		}
		// Those that run once come first in the set-up, and last in the tear-down.
		if early := part == result.SetUp; i > 0 && section.PerUser != early && sections[i-1].PerUser == early {
			s.addf(section.line, "In setup, put the steps that run once first. In teardown, put them last.", "this step would not be sent in the order in which it stands")
		}
	}
}

func (s *script) addScenarios(ready map[string]bool) {
	var total float64
	for _, section := range s.doc.Scenarios {
		scenario := Scenario{Share: valueOr(section.Weight, 1)}
		if !within(&scenario.Share, 0, 1e9) {
			s.addf(section.at("weight"), "Give it one from 0 to a billion.", "the weight is out of range")
			scenario.Share = 1
		}
		if len(section.Steps) == 0 && section.keys["steps"] > 0 {
			s.addf(section.at("steps"), "Give it at least one.", "the scenario has no steps")
		}
		s.scope.known = maps.Clone(ready)
		for _, step := range section.Steps {
			scenario.Steps, s.plan.Steps = append(scenario.Steps, len(s.plan.Steps)), append(s.plan.Steps, s.section(step, ""))
		}
		s.plan.Scenarios, total = append(s.plan.Scenarios, scenario), total+scenario.Share
	}
	if total == 0 && len(s.doc.Scenarios) > 0 {
		s.addf(s.doc.at("scenarios"), "Give one a weight above zero.", "no scenario would ever be picked")
	}
	for i := range s.plan.Scenarios {
		s.plan.Scenarios[i].Share /= total
	}
}

// bindTables says when each table moves on to its next row.
func (p *Plan) bindTables() {
	for _, step := range p.Steps {
		for _, r := range step.references {
			if r.table >= 0 && step.PerUser {
				p.Tables[r.table].PerUser = true
			}
		}
	}
	for i := range p.Scenarios {
		scenario := &p.Scenarios[i]
		for _, step := range scenario.Steps {
			for _, r := range p.Steps[step].references {
				if r.table >= 0 && !p.Tables[r.table].PerUser && !slices.Contains(scenario.Tables, r.table) {
					scenario.Tables = append(scenario.Tables, r.table)
				}
			}
		}
	}
}

func (s *script) readOptions() {
	doc, req := &s.doc, s.given
	req.HTTP2, req.Insecure, req.NewConnections = req.HTTP2 || doc.HTTP2, req.Insecure || doc.Insecure, req.NewConnections || doc.NewConnections
	req.CACert, req.Cert, req.Key = cmp.Or(req.CACert, s.path(doc.CACert)), cmp.Or(req.Cert, s.path(doc.Cert)), cmp.Or(req.Key, s.path(doc.Key))
	options, err := s.options(req)
	s.fail(doc.at("cacert", "cert", "key", "http2"), err)
	options.Wanted = []string{"set-cookie"}
	for _, step := range s.plan.Steps {
		for _, t := range step.Takes {
			if t.header != "" && !slices.Contains(options.Wanted, t.header) {
				options.Wanted = append(options.Wanted, t.header)
			}
		}
	}
	s.plan.Options = options
}
