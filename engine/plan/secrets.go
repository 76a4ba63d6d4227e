package plan

import (
	"slices"
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// learnWritten finds the credentials in the document before any step is named, also those that are overridden and never sent.
func (s *script) learnWritten(sections []stepSection) {
	learn := func(url, basicAuth string, headers pairs[string]) {
		req := result.Request{URL: withScheme(url), BasicAuth: basicAuth}
		for _, h := range headers {
			req.Headers = append(req.Headers, h.Key+": "+h.Value)
		}
		s.literalSecrets = len(s.storable(req).Masked) > 0 || s.literalSecrets
	}
	learn(s.doc.BaseURL, "", s.doc.Headers)
	for _, section := range sections {
		learn(section.URL, section.BasicAuth, section.Headers)
	}
	for _, line := range s.lines {
		_, comment, _ := strings.Cut(line, "#")
		s.literalSecrets = s.literalSecrets || mask.Mentions(comment)
	}
}

// learnSet takes a fixed value for a credential if a step sends it as one, whatever its name.
func (s *script) learnSet(sections []stepSection) {
	var secret []string
	for _, step := range s.plan.Steps {
		for _, r := range step.references {
			if r.secret && r.slot >= 0 && !slices.Contains(secret, s.plan.Slots[r.slot]) {
				secret = append(secret, s.plan.Slots[r.slot])
			}
		}
	}
	for _, section := range sections {
		for _, p := range section.Set {
			if slices.Contains(secret, p.Key) && !strings.Contains(p.Value, "${") && s.secrets.Value(p.Value) != p.Value {
				s.literalSecrets = true
			}
		}
	}
}

// Hide teaches m the credentials among a user's values. With all, whatever was extracted counts as one.
func (p *Plan) Hide(m *mask.Masker, v *Values, all bool) {
	for i := range p.Steps {
		for _, r := range p.Steps[i].references {
			if r.secret && (r.slot >= 0 || r.table >= 0) {
				value, _ := r.value(nil, v)
				m.Value(string(value))
			}
		}
		for _, t := range p.Steps[i].Takes {
			if value := v.Slots[t.Slot].Text; all || mask.Sensitive(t.Name) || mask.Sensitive(t.path) || mask.Sensitive(t.header) {
				m.Learn(string(value))
			}
		}
	}
}
