package plan

import (
	"cmp"
	"errors"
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
	s.base, s.own = s.checkBase(0, s.given.URL), strings.TrimSuffix(withScheme(s.doc.BaseURL), "/")
	if s.base == "" { // one that is overridden may name a variable that is not set
		s.own = s.checkBase(s.doc.at("base_url"), s.own)
	}
	if s.own == "" && len(s.doc.Scenarios) > 0 && len(s.doc.Scenarios[0].Steps) > 0 {
		if scheme, authority, _ := splitURL(s.withHost(s.doc.Scenarios[0].Steps[0].URL)); authority != "" {
			s.own = strings.TrimPrefix(scheme+"://"+authority, "://")
		}
	}
}

// standIn takes the place of a URL that is missing or wrong, so that this is reported once.
const standIn = "http://localhost"

func (s *script) checkBase(line int, base string) string {
	if base = strings.TrimSuffix(withScheme(base), "/"); base == "" {
		return ""
	}
	s.storable(result.Request{URL: base}) // so that no error quotes its credentials
	_, err := s.location(anyReference().ReplaceAllStringFunc(base, func(ref string) string {
		if name := strings.Trim(ref, "${}"); plainName().MatchString(name) && !s.scope.has(name) {
			return ref
		}
		return "1"
	}))
	if err == nil && strings.ContainsAny(base, "?#") {
		err = result.Invalidf("a base cannot have a query or a fragment").WithFix("Give the parameters to the steps, with query:.")
	}
	if s.fail(line, err); err != nil {
		return standIn
	}
	return base
}

// withHost completes a URL that names a host, and is empty for a path.
func (s *script) withHost(url string) string {
	scheme, authority, _ := splitURL(url)
	name := strings.Trim(authority, "${}")
	fromEnvironment := strings.HasPrefix(url, "${") && plainName().MatchString(name) && !s.scope.has(name)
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
		s.own = standIn
		return standIn + "/" + url, false
	case strings.HasPrefix(url, "${"):
		scheme, authority, _ := splitURL(base)
		return strings.TrimPrefix(scheme+"://"+authority, "://") + "/" + url, true
	default:
		return base + "/" + strings.TrimPrefix(url, "/"), false
	}
}

// headers puts the step's over the plan's, and those that were given over both. It leaves out those with a mistake.
func (s *script) headers(section *stepSection, bodyType string) (lines []string) {
	named := func(name string) func(string) bool {
		return func(line string) bool {
			return strings.EqualFold(strings.TrimSpace(strings.SplitN(line, ":", 2)[0]), strings.TrimSpace(name))
		}
	}
	// The login that gives a token cannot send it, so a header for all steps waits for its values.
	add := func(at int, line string, mayWait bool) (waits bool) {
		err := s.checkHeader(line)
		if waits = mayWait && err != nil && !slices.ContainsFunc(causes(err), isNotEarly); err == nil {
			lines = append(slices.DeleteFunc(lines, named(strings.SplitN(line, ":", 2)[0])), line)
		} else if !waits {
			s.fail(at, err)
		}
		return waits
	}
	for i, h := range s.doc.Headers {
		s.sendable[i] = !add(h.Line, h.Key+": "+h.Value, true) || s.sendable[i]
	}
	// A plan may name its own kind of JSON for all steps.
	if i := slices.IndexFunc(lines, named("content-type")); bodyType != "" && (i < 0 || section.JSON == nil || !strings.Contains(lines[i], "json")) {
		add(section.line, "Content-Type: "+bodyType, false)
	}
	for _, h := range section.Headers {
		add(h.Line, h.Key+": "+h.Value, false)
	}
	for _, line := range s.given.Headers {
		add(0, line, true)
	}
	if i := slices.IndexFunc(lines, named("content-type")); i >= 0 && strings.Contains(lines[i], "multipart/") {
		// Parts cannot be read without the boundary that they were written with.
		if _, boundary, found := strings.Cut(bodyType, ";"); found {
			lines[i] = strings.SplitN(lines[i], ";", 2)[0] + ";" + boundary
		}
	}
	return lines
}

func isNotEarly(err error) bool {
	bad, ok := errors.AsType[*badReferenceError](err)
	return !ok || !bad.early
}

// checkHeader leaves Content-Length for when the body is known.
func (s *script) checkHeader(line string) error {
	line, err := s.mark(newMarks(), line)
	if err == nil && !strings.HasPrefix(strings.ToLower(line), "content-length") {
		_, _, err = s.parseHeader(line, nil)
	}
	return err
}

func (s *script) checkUnsentHeaders() {
	for i, h := range s.doc.Headers {
		if !s.sendable[i] && len(s.plan.Steps) > 0 {
			s.addf(h.Line, "Extract its values in setup, or before the last step.", "no step has the values for the header %s", result.Clip(h.Key, 60))
		}
	}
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
	d.Headers = s.headers(section, contentType)
	return d
}

// section compiles a step, and makes the values that it gives known.
func (s *script) section(section stepSection, part result.Part) Step {
	sets, setters := s.assignments(section.Set)
	d := s.draft(&section, part)
	var isLink bool
	if d.URL = standIn; section.URL != "" {
		d.URL, isLink = s.address(&section)
	} else if !section.faulty {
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
	step := s.step(d, func(key string, err error) {
		s.failFrom(section.line, section.at(key, "json", "form", "body_file"), err)
	})
	step.Part, step.sets, step.references = part, sets, append(step.references, setters...)
	step.Name = s.name(&section, step.Message.Method, stored.URL, isLink)
	s.takes(&step, section.Extract)
	s.timing(&step, &section)
	for _, text := range section.Thresholds {
		_, err := gate.Parse(step.Name + ": " + text)
		s.fail(section.at("thresholds"), err)
		s.plan.StepThresholds = append(s.plan.StepThresholds, step.Name+": "+text)
	}
	return step
}

// name numbers steps that would otherwise share one.
func (s *script) name(section *stepSection, method, url string, isLink bool) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(s.plan.Steps, func(o Step) bool { return o.Name == name }) || slices.ContainsFunc(s.chores, func(o Step) bool { return o.Name == name })
	}
	_, _, target := splitURL(url)
	path, _, _ := strings.Cut(target, "?")
	if isLink {
		path = strings.TrimPrefix(path, "/")
	}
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
		text, err := s.fill(m, p.Value)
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
		if p.Value.faulty {
			continue
		}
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
		"warm_up": {WarmUp: l.WarmUp}, "timeout": {Timeout: l.Timeout},
	} {
		s.fail(l.at(key), r.check())
	}
	for _, text := range s.doc.Thresholds {
		s.fail(s.doc.at("thresholds"), s.plan.CheckConditions([]string{text}))
	}
	for _, text := range l.AbortOn {
		_, err := gate.ParseAborts([]string{text})
		s.fail(l.at("abort_on"), cmp.Or(err, s.plan.CheckConditions([]string{text})))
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
	sound := true
	for _, stage := range l.Stages {
		level := valueOr(stage.Rate, float64(valueOr(stage.Users, 0)))
		if stage.faulty {
			sound = false
			continue
		}
		if (stage.Rate != nil) != ofRate || (stage.Users != nil) == ofRate || !within(&level, 0, maxRate) || !within(stage.Duration, 0, maxDuration) {
			s.addf(stage.line, "Give all stages users, or all a rate, of zero or more.", "the stage has no level or duration that fits")
			sound = false
		}
		load.Stages = append(load.Stages, result.Stage{Duration: valueOr(stage.Duration, 0), Level: level})
		total, peak = total+valueOr(stage.Duration, 0), max(peak, level)
	}
	if load.Duration = &total; ofRate {
		load.Rate = &peak
	} else {
		load.Users = new(int(peak))
	}
	if sound {
		s.fail(l.at("stages"), LoadRequest{Duration: load.Duration, Users: load.Users, Rate: load.Rate}.check())
	}
}
