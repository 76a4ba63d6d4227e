package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/gate"
	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// gives names the values that a step sets or extracts.
func (s *stepSection) gives() (names []string) {
	for _, p := range s.Set {
		names = append(names, p.Key)
	}
	for _, p := range s.Extract {
		names = append(names, p.Key)
	}
	return names
}

// findBase takes the first step's origin for the base of a plan that names none.
func (s *script) findBase() {
	s.own = strings.TrimSuffix(withScheme(s.doc.BaseURL), "/")
	if steps := s.doc.Scenarios[0].Steps; s.own == "" && len(steps) > 0 {
		if scheme, authority, _ := splitURL(s.withHost(steps[0].URL)); authority != "" {
			s.own = strings.TrimPrefix(scheme+"://"+authority, "://")
		}
	}
	s.base = strings.TrimSuffix(withScheme(s.given.URL), "/")
}

// withHost completes a URL that names a host, and is empty for a path.
func (s *script) withHost(url string) string {
	scheme, authority, _ := splitURL(url)
	fromEnvironment := strings.HasPrefix(url, "${") && plainName().MatchString(strings.Trim(authority, "${}")) && authority == strings.ToUpper(authority)
	if scheme != "" || fromEnvironment || !strings.HasPrefix(url, "${") && (strings.Contains(authority, ":") || authority == "localhost") {
		return withScheme(url)
	}
	return ""
}

// address gives a step's whole URL. Where another base was given, all that lay under the plan's own moves there.
func (s *script) address(section *stepSection) (url string, isLink bool) {
	url, base := strings.TrimSpace(section.URL), cmp.Or(s.base, s.own)
	if query := encodeForm(section.Query); query != "" && strings.Contains(url, "?") {
		url += "&" + query
	} else if query != "" {
		url += "?" + query
	}
	whole := s.withHost(url)
	rest, isOwn := strings.CutPrefix(whole, s.own)
	switch {
	case whole != "" && isOwn && s.own != "" && (rest == "" || strings.ContainsAny(rest[:1], "/?")):
		return base + rest, false
	case whole != "":
		return whole, false
	case base == "":
		s.addf(section.at("url"), "Set base_url: at the top of the plan, or give --base-url.", "the URL names no host")
		return "http://localhost/" + url, false
	case strings.HasPrefix(url, "${"):
		scheme, authority, _ := splitURL(base)
		return strings.TrimPrefix(scheme+"://"+authority, "://") + "/" + url, true
	default:
		return base + "/" + strings.TrimPrefix(url, "/"), false
	}
}

// headers puts the step's over the plan's, and those that were given over both.
func (s *script) headers(section *stepSection, part result.Part, contentType string) (lines []string) {
	add := func(name, line string) {
		lines = append(slices.DeleteFunc(lines, func(l string) bool { return strings.EqualFold(strings.SplitN(l, ":", 2)[0], name) }), line)
	}
	for _, h := range s.doc.Headers {
		// The login that gives a token cannot send it.
		if _, err := s.mark(newMarks(), h.Value); err == nil {
			add(h.Key, h.Key+": "+h.Value)
		} else if part == "" {
			s.fail(h.Line, err)
		}
	}
	if contentType != "" {
		add("Content-Type", "Content-Type: "+contentType)
	}
	for _, h := range section.Headers {
		add(h.Key, h.Key+": "+h.Value)
	}
	for _, line := range s.given.Headers {
		add(strings.TrimSpace(strings.SplitN(line, ":", 2)[0]), line)
	}
	return lines
}

func (s *script) draft(section *stepSection, part result.Part) draft {
	given, doc := &s.given, &s.doc
	d := draft{marks: newMarks(), Request: result.Request{
		Method: section.Method, Body: section.Body, BodyFile: s.path(section.BodyFile), BasicAuth: cmp.Or(given.BasicAuth, section.BasicAuth),
		Compressed: given.Compressed || doc.Compressed, FollowRedirects: given.FollowRedirects || valueOr(section.FollowRedirects, doc.FollowRedirects),
		ExpectStatus: section.Expect.Status, ExpectBody: section.Expect.Body, ExpectJSON: section.Expect.JSON,
	}}
	if part == "" {
		d.ExpectBody, d.ExpectJSON = slices.Concat(d.ExpectBody, given.ExpectBody), slices.Concat(d.ExpectJSON, given.ExpectJSON)
		if len(given.ExpectStatus) > 0 {
			d.ExpectStatus = given.ExpectStatus
		}
	}
	bodies := slices.DeleteFunc([]string{"body", "body_file", "json", "form", "multipart"}, func(key string) bool { return section.keys[key] == 0 })
	if len(bodies) > 1 {
		s.addf(section.at(bodies[1]), "Keep one.", "the step has several bodies: %s", result.Join(bodies))
		d.BodyFile = ""
	}
	var contentType string
	switch {
	case section.JSON != nil:
		d.Body, d.typed, contentType = string(s.appendJSON(nil, section.JSON)), true, "application/json"
		if looksLikeJSON([]byte(anyReference().ReplaceAllString(section.JSON.Value, "0"))) { // it was written as JSON, in quotes
			d.Body, d.typed = section.JSON.Value, false
		}
	case section.Form != nil:
		d.Body, contentType = encodeForm(section.Form), "application/x-www-form-urlencoded"
	case section.Multipart != nil:
		d.raw, contentType = s.multipart(&d, section.Multipart, s.fail)
	}
	d.Headers = s.headers(section, part, contentType)
	return d
}

// section compiles a step, and makes the values that it gives known.
func (s *script) section(section stepSection, part result.Part) Step {
	sets, setters := s.assignments(section.Set)
	d := s.draft(&section, part)
	var isLink bool
	if d.URL = "http://localhost/"; section.URL != "" { // that one stands in, so that the mistake is reported once
		d.URL, isLink = s.address(&section)
	} else if section.keys["url"] > 0 || !slices.ContainsFunc(s.mistakes, func(m result.Mistake) bool { return m.Line >= section.line }) {
		s.addf(section.at("url"), "Give it a path under base_url, or a whole URL.", "the step's URL is empty")
	}
	stored := s.storable(d.Request)
	s.literalSecrets = s.literalSecrets || len(stored.Masked) > 0
	s.plan.HostExpanded = s.plan.HostExpanded || hostIsExpanded(d.URL)
	if isLink {
		before := len(d.references)
		if d.URL, _ = s.mark(d.marks, d.URL); len(d.references) > before { // a mistake shows again below
			d.references[before].link = true
		}
	}
	step := s.step(d, func(key string, err error) { s.fail(section.at(key, "json", "form", "body_file"), err) })
	step.Part, step.sets, step.references = part, sets, append(step.references, setters...)
	step.Name = s.name(&section, step.Message.Method, stored.URL)
	s.takes(&step, section.Extract)
	s.timing(&step, &section)
	for _, text := range section.Thresholds {
		_, err := gate.Parse(text)
		s.fail(section.at("thresholds"), err)
		s.plan.StepThresholds = append(s.plan.StepThresholds, step.Name+": "+text)
	}
	return step
}

// name numbers steps that would otherwise share one.
func (s *script) name(section *stepSection, method, url string) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(s.plan.Steps, func(o Step) bool { return o.Name == name }) || slices.ContainsFunc(s.chores, func(o Step) bool { return o.Name == name })
	}
	_, _, target := splitURL(url)
	path, _, _ := strings.Cut(target, "?")
	wanted := result.Clip(cmp.Or(strings.TrimSpace(section.Name), method+" "+cmp.Or(path, "/")), 60)
	name := wanted
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s #%d", wanted, n)
	}
	return name
}

func (s *script) slot(name string, line int) int {
	if !plainName().MatchString(name) {
		s.addf(line, "Use letters, digits and _.", "%q cannot name a value", result.Clip(name, 60))
	}
	s.scope.known[name] = true
	return slices.Index(s.plan.Slots, name)
}

func (s *script) assignments(set pairs[string]) (all []assignment, references []*reference) {
	for _, p := range set {
		if mask.Sensitive(p.Key) && s.secrets.Value(p.Value) != p.Value {
			s.literalSecrets = true
		}
		m := newMarks()
		text, err := s.mark(m, p.Value)
		if err == nil {
			text, err = s.expand(text, verbatim)
		}
		s.fail(p.Line, err)
		a := assignment{s.slot(p.Key, p.Line), m.template(text, anywhere(asIs))}
		if a.value == nil {
			a.value = Template{{text: text}}
		}
		// The last stands for the value itself, so that even a fixed one is set.
		all, references = append(all, a), append(append(references, m.references...), &reference{slot: -1, table: -1})
	}
	return all, references
}

func (s *script) takes(step *Step, extract pairs[takeSection]) {
	for _, p := range extract {
		t, err := newTake(p.Key, s.slot(p.Key, p.Line), p.Value)
		if s.fail(p.Line, err); t.header == "" {
			step.Message.Keep = MaxCheckedBody
		}
		step.Takes, step.Login = append(step.Takes, t), step.Login || step.Part == result.SetUp && (mask.Sensitive(t.Name) || mask.Sensitive(t.path))
	}
}

func (s *script) timing(step *Step, section *stepSection) {
	const longest = 24 * 3600
	for key, fits := range map[string]bool{
		"per_user": step.Part != "", "login": step.Part == result.SetUp, "expires": step.Part == result.SetUp, "think": step.Part == "", "thresholds": step.Part == "",
	} {
		if section.keys[key] > 0 && !fits {
			s.addf(section.keys[key], "per_user is for setup and teardown, login and expires for setup, and think and thresholds for the load.", "%s has no effect on this step", key)
		}
	}
	if !within(section.Expires, minTime, 365*longest) {
		s.addf(section.at("expires"), "Write a time such as 5m.", "expires is out of range")
	}
	step.PerUser, step.Expires = section.PerUser, valueOr(section.Expires, 0).Duration()
	if step.Login = valueOr(section.Login, step.Login || step.Expires > 0); step.Login {
		step.Message.Keep = MaxCheckedBody
	}
	if section.Think == "" {
		return
	}
	least, most, isRange := strings.Cut(strings.NewReplacer("..", "-", "–", "-").Replace(section.Think), "-")
	if !isRange {
		most = least
	} else if least = strings.TrimSpace(least); strings.Trim(least, "0123456789.") == "" {
		least += strings.TrimLeft(most, "0123456789. ") // as in 100-300ms
	}
	low, lowErr := result.ParseSeconds(least)
	high, highErr := result.ParseSeconds(most)
	if lowErr != nil || highErr != nil || !(low >= 0 && low <= high && high <= longest) {
		s.addf(section.at("think"), "Write a time such as 1s, or a range such as 1s-3s.", "think cannot be %q", result.Clip(section.Think, 40))
	}
	step.Think[0], step.Think[1] = low.Duration(), high.Duration()
}

// readLoad checks each figure by itself, to know its line.
func (s *script) readLoad() {
	l := &s.doc.Load
	for key, r := range map[string]LoadRequest{
		"users": {Users: l.Users}, "duration": {Duration: l.Duration}, "requests": {Requests: l.Requests}, "rate": {Rate: l.Rate},
		"warm_up": {WarmUp: l.WarmUp}, "timeout": {Timeout: l.Timeout}, "abort_on": {AbortOn: l.AbortOn},
	} {
		s.fail(l.at(key), r.check())
	}
	for _, text := range s.doc.Thresholds {
		s.fail(s.doc.at("thresholds"), s.plan.CheckConditions([]string{text}))
	}
	load := LoadRequest{
		Users: l.Users, Duration: l.Duration, Requests: l.Requests, Rate: l.Rate, Poisson: l.Poisson, WarmUp: l.WarmUp, Timeout: l.Timeout,
		AbortOn: l.AbortOn, Thresholds: s.doc.Thresholds,
	}
	if len(l.Stages) > 0 {
		s.readStages(&load)
	}
	if load.Poisson && load.Rate == nil {
		s.addf(l.at("poisson"), "Add rate, or drop poisson.", "Poisson arrivals need a rate")
	}
	s.plan.Load = load
}

func (s *script) readStages(load *LoadRequest) {
	l, ofRate := &s.doc.Load, s.doc.Load.Stages[0].Rate != nil
	if l.Duration != nil || l.Requests != nil || l.Rate != nil || l.Users != nil && !ofRate {
		s.addf(l.at("stages"), "Remove duration, requests, rate and users from load. With stages of a rate, users may stay as a cap.", "stages say by themselves how long and how hard to send")
	}
	var total result.Seconds
	var peak float64
	for _, stage := range l.Stages {
		level := valueOr(stage.Rate, float64(valueOr(stage.Users, 0)))
		if (stage.Rate != nil) != ofRate || (stage.Users != nil) == ofRate || !within(&level, 0, maxRate) || !within(stage.Duration, 0, maxDuration) {
			s.addf(stage.line, "Give all stages users, or all a rate, of zero or more.", "the stage has no level or duration that fits")
		}
		load.Stages = append(load.Stages, result.Stage{Duration: valueOr(stage.Duration, 0), Level: level})
		total, peak = total+valueOr(stage.Duration, 0), max(peak, level)
	}
	if load.Duration = &total; ofRate {
		load.Rate = &peak
	} else {
		load.Users = new(int(peak))
	}
	s.fail(l.at("stages"), LoadRequest{Duration: load.Duration, Users: load.Users, Rate: load.Rate}.check())
}
