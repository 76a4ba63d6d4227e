package question

import (
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Services finds those of the list that the question names, and takes their names out of it, since a
// "report service" asks for no report. If it names one that is not listed, that name comes back as it was written.
func (q *Question) Services(listed []result.Service) (names []string) {
	words := spaced(q.rest)
	// A full name counts before one without "service", which may be a word of the sentence.
	for _, whole := range []bool{true, false} {
		for _, mention := range mentions(listed, whole) {
			everyday := pattern(`^(?:users?|clients?|customers?|requests?|data|app|api|web|用户|客户|请求)$`).MatchString(mention.words) || !whole && Concepts(mention.words) != nil
			// Without "service" and without anything to ask, "order" is just a word.
			everyday = everyday || !whole && q.Concepts() == nil && q.Past == 0 && len(strings.Fields(words)) > 3
			if everyday && !strings.EqualFold(q.reply, mention.words) && !holds(words, mention.words+" service") {
				continue
			}
			for _, form := range []string{mention.words, mention.words + "s", strings.TrimSuffix(mention.words, "s"), strings.ReplaceAll(mention.words, " ", ""), strings.Replace(mention.words, " ", "s ", 1)} {
				if form != "" && holds(words, form) {
					if words = strings.Replace(words, form, " § ", 1); !slices.Contains(names, mention.service) {
						names = append(names, mention.service)
					}
				}
			}
		}
		if names != nil {
			q.rest = words
			return names
		} else if unlisted := q.unlisted(); unlisted != "" && q.reply == "" && !slices.ContainsFunc(mentions(listed, false), func(m mention) bool { return holds(spaced(unlisted), m.words) }) {
			return []string{unlisted}
		}
	}
	return nil
}

// mention is one way to name a service.
type mention struct{ service, words string }

// mentions come longest first, so that "parcel router" is not taken for "parcel".
func mentions(listed []result.Service, whole bool) (all []mention) {
	for _, service := range listed {
		for _, name := range append([]string{service.Name}, service.Aliases...) {
			words := strings.TrimSpace(spaced(name))
			if !whole {
				words = pattern(`(?: (?:service|svc|api|server|app)| ?(?:服务|系统|中心))$`).ReplaceAllString(words, "")
			}
			if words != "" {
				all = append(all, mention{service.Name, words})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b mention) int { return len(b.words) - len(a.words) })
	return all
}

func (q *Question) unlisted() string {
	m := pattern(`\b([a-z][\w-]*) service\b|\b([a-z][\w-]*?[-_]?service)\b|(\p{Han}{2}|[a-z][\w-]*)\s*服务(?:[^器]|$)`).FindStringSubmatch(q.rest)
	if m == nil {
		return ""
	}
	name := m[1] + m[2] + m[3]
	if pattern(`^(?:the|an?|my|our|your|this|that|which|what|any|some|each|every|one|is|web|micro-?service|whole)$|[的个些么下看查有出]`).MatchString(name) || Concepts(name) != nil {
		return ""
	}
	return name
}
