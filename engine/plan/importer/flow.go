package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"perflab/analysis/mask"
)

// take is a value in a recorded reply, and how to find it in a live one.
type take struct {
	from                *step
	key                 string
	json, header, regex string
	// name is given when a request is found to use the value. firstUse is the index of that step.
	name     string
	firstUse int
}

func (t *take) node() *yaml.Node {
	if t.json != "" {
		return scalar(t.json)
	}
	return put(put(mapping(), "header", scalar(t.header)), "regex", scalar(t.regex))
}

// flow finds the values that pass from a reply to a later request.
type flow struct {
	*draft
	offered map[string][]*take
	// sent has what the client knew by itself. A reply that holds it is only an echo.
	sent map[string]bool
	// linked has the long values that are extracted, with their markers.
	linked []pair
}

func newFlow(d *draft) *flow {
	return &flow{draft: d, offered: map[string][]*take{}, sent: map[string]bool{}}
}

var (
	antiForgery = lazy(`(?i)[cx]srf|authenticity|verificationtoken`)
	idName      = lazy(`(^|_)(id|ids|uuid|guid|slug|ref|number|code)$`)
	plainKey    = lazy(`^[\w-]+$`)
	date        = lazy(`^\d{4}-\d\d-\d\d`)
	hiddenTag   = lazy(`(?i)<(?:input|meta)\s[^<>]*>`)
	tagName     = lazy(`\sname=["']?([\w.:$\[\]-]+)["'\s>]`)
	tagValue    = lazy(`\s(value|content)=["']?([^"'&<>\s]+)["'\s>]`)
)

// distinctive holds for a value that is unlikely to turn up twice by chance.
func distinctive(name, value string) bool {
	const least = 8
	return len(value) >= least && !strings.Contains(value, " ") && (mask.Sensitive(name) || strings.ContainsAny(value, "0123456789") && !date().MatchString(value))
}

func (f *flow) offer(value string, t take) {
	const mostAlike = 50
	if f.sent[value] && distinctive(t.key, value) || !distinctive(t.key, value) && !idName().MatchString(identifier(t.key)) {
		return
	}
	if alike := f.offered[value]; len(alike) < mostAlike {
		f.offered[value] = append(alike, &t)
	}
}

func (f *flow) learn(s *step, headers []header, body string) {
	const longestBody = 1 << 20 // a run looks no further either
	if len(body) <= longestBody && isJSON(body) {
		eachLeaf(body, func(path []string, name string, value gjson.Result) {
			if !slices.ContainsFunc(path, func(key string) bool { return !plainKey().MatchString(key) }) {
				f.offer(textOf(value), take{from: s, key: name, json: strings.Join(path, ".")})
			}
		})
	} else {
		f.learnPage(s, body[:min(len(body), longestBody)])
	}
	seen := map[string]bool{}
	for _, h := range headers {
		name := strings.ToLower(h.name)
		switch {
		case seen[name] || !plainKey().MatchString(name): // a run takes the first of a name
		case name == "location":
			f.learnLocation(s, h.value)
		case name == "set-cookie":
			cookie, _, _ := strings.Cut(h.value, ";")
			key, value, _ := strings.Cut(cookie, "=")
			f.offer(value, take{from: s, key: key, header: h.name, regex: regexp.QuoteMeta(key) + "=([^;]+)"})
		case name == "authorization":
			f.offer(h.value[len(authScheme().FindString(h.value)):], take{from: s, key: "token", header: h.name, regex: `(\S+)$`})
		case name == "etag" || mask.Sensitive(name) || strings.HasPrefix(name, "x-"):
			f.offer(h.value, take{from: s, key: strings.TrimPrefix(name, "x-"), header: h.name})
		}
		seen[name] = true
	}
}

// learnPage finds the hidden fields of forms, and the meta tags that carry CSRF tokens.
func (f *flow) learnPage(s *step, page string) {
	for _, tag := range hiddenTag().FindAllString(page, 500) {
		name, value := tagName().FindStringSubmatch(tag), tagValue().FindStringSubmatch(tag)
		if name == nil || value == nil {
			continue
		}
		// The name ends as it does in the page, which if minified has no quotes.
		parts := []string{regexp.QuoteMeta(name[0][1:]), value[1] + `=["']?([^"'\s>]+)`}
		if strings.Index(tag, value[0]) < strings.Index(tag, name[0]) {
			slices.Reverse(parts)
		}
		f.offer(value[2], take{from: s, key: name[1], regex: strings.Join(parts, `[^<>]*`)})
	}
}

func (f *flow) learnLocation(s *step, location string) {
	path, query, _ := strings.Cut(location, "?")
	if last := path[strings.LastIndex(path, "/")+1:]; strings.ContainsAny(last, "0123456789") && plainKey().MatchString(last) {
		f.offer(last, take{from: s, key: "id", header: "Location", regex: `^[^?#]*/([^/?#]+)`})
	}
	for item := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(item, "="); plainKey().MatchString(name) && unescaped(value) == value {
			f.offer(value, take{from: s, key: name, header: "Location", regex: `[?&]` + name + `=([^&#]+)`})
		}
	}
}

// link makes the newest step use what earlier replies gave.
func (f *flow) link(s *step) {
	s.rewrite(func(used field) string {
		t := f.source(used)
		if t == nil {
			if antiForgery().MatchString(used.name) && used.place != inPath {
				f.notef("No recorded reply gives %s, so it is fixed. Extract it from the page that holds it.", used.name)
			}
			f.sent[used.value] = true
			return ""
		}
		if t.name == "" {
			name := identifier(t.key)
			if name == "id" && used.place == inPath && plainKey().MatchString(used.name) && !f.refers(used.name) {
				name = identifier(strings.TrimSuffix(used.name, "s") + "_id")
			}
			t.name, t.firstUse, t.from.takes = f.unique(name), len(f.steps)-1, append(t.from.takes, t)
			if len(used.value) >= distinct {
				f.linked = append(f.linked, pair{used.value, f.refer(t.name, "")})
			}
		}
		return f.refer(t.name, "")
	})
	// A value may also stand within a longer text, such as a GraphQL query.
	s.texts(func(text *string) { *text = f.replaceEchoes(*text, f.linked) })
}

// source picks the reply that gave a value first, as that is where it was made.
func (f *flow) source(used field) *take {
	name := strings.ToLower(used.name)
	if used.place == inHeader && !used.sensitive && !strings.HasPrefix(name, "x-") && name != "if-match" {
		return nil
	}
	for _, t := range f.offered[used.value] {
		if distinctive(t.key, used.value) || related(t, used) {
			return t
		}
	}
	return nil
}

// related tells an id such as 7 from any other 7, by whether the names on both sides speak of the same thing.
func related(t *take, used field) bool {
	name := identifier(used.name)
	if used.place != inPath && !idName().MatchString(name) {
		return false
	}
	thing := strings.TrimSuffix(idName().ReplaceAllString(name, ""), "s")
	if thing == "" {
		return name == identifier(t.key) && used.place != inHeader
	}
	// A key such as user_id says what it is. A bare id belongs to the object around it, or else to the URL.
	path, _, _ := strings.Cut(t.from.target, "?")
	owner := cmp.Or(idName().ReplaceAllString(identifier(t.key), ""), t.json+"/"+path)
	return t.header == "Location" && used.place == inPath || strings.Contains(strings.ReplaceAll(strings.ToLower(owner), "-", "_"), thing)
}
