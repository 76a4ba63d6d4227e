package importer

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"perflab/analysis/result"
)

var (
	// Web pages and mail leave spaces behind a line's continuation, and make those before an option no-break ones.
	paddedContinuation = lazy(`(?m)([ \x{a0}][\\^])[ \t\x{a0}]+$`)
	hardIndent         = lazy(`(?m)(^|curl)[ \x{a0}]*\x{a0}[ \x{a0}]*(-|'|"|http)`)
	typeset            = lazy(`(?:curl|\s-[A-Za-z]|\s--[a-z-]+)\s+[‘’“”]|\s[–—]-?(?:[A-Za-z]|[a-z-]{4,})\s+['"‘“]`)
	escapedBracket     = lazy(`\\([\[\]{}])`)
	glob               = lazy(`[^\\$]\{[^{}]*,[^{}]*\}|[^\\]\[\w+-\w+(:\d+)?\]`)
)

func (d *draft) readCurl(text string) (err error) {
	if d.format = Curl; len(text) > maxShell {
		return tooLarge("the command", maxShell)
	}
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") || strings.Contains(text, "\\\r\n") || cmdSyntax().MatchString(strings.ReplaceAll(text, "\r", "")) {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	text = hardIndent().ReplaceAllString(paddedContinuation().ReplaceAllString(text, "$1"), "$1 $2")
	if at := typeset().FindStringIndex(text); at != nil {
		return result.Invalidf("line %d has a typographic quote or dash", 1+strings.Count(text[:at[1]], "\n")).WithFix(`Write ', " and - in their place.`)
	}
	var commands []command
	if cmdSyntax().MatchString(text) {
		commands = d.cmdCommands(text)
	} else if commands, err = d.bashCommands(text); err != nil {
		return err
	}
	for _, c := range commands {
		options, err := curlOptions(c.args)
		if err != nil {
			return err
		}
		t := &transfer{draft: d, stdin: c.stdin}
		for _, option := range append(options, pair{name: "next"}) {
			if option.name == "next" {
				t.addSteps()
				t = &transfer{draft: d, stdin: c.stdin}
			} else {
				t.apply(option.name, option.value)
			}
		}
	}
	if slices.ContainsFunc(d.steps, func(s *step) bool { return s.header("User-Agent") == nil }) {
		d.notef("Where a command sets no User-Agent, perflab sends its own in place of curl/VERSION.")
	}
	return nil
}

// transfer gathers the options that apply to the URLs of one command.
type transfer struct {
	*draft
	request step
	stdin   string
	urls    []string
	// implied are the headers that options stand for. Those of --header win.
	implied     []pair
	data, query []string
	cookies     []string
	dataFile    string
	upload      string
	flags       []string
}

func (t *transfer) has(flag string) bool { return slices.Contains(t.flags, flag) }

func (t *transfer) apply(name, value string) {
	switch name {
	case "url":
		t.urls = append(t.urls, value)
	case "request":
		t.request.method = value
	case "header":
		t.addHeader(value)
	case "user":
		t.setUser(value)
	case "user-agent":
		t.implied = append(t.implied, pair{"User-Agent", value})
	case "referer":
		t.implied = append(t.implied, pair{"Referer", strings.TrimSuffix(value, ";auto")})
	case "range":
		t.implied = append(t.implied, pair{"Range", "bytes=" + value})
	case "oauth2-bearer":
		t.implied = append(t.implied, pair{"Authorization", "Bearer " + value})
	case "compressed":
		t.implied = append(t.implied, pair{"Accept-Encoding", "deflate, gzip, br, zstd"})
	case "cookie":
		if strings.Contains(value, "=") || t.refers(value) {
			t.cookies = append(t.cookies, value)
		} else if value != "" {
			t.notef("Left out: the file of --cookie. Each user starts without cookies, and keeps those that it is given.")
		}
	case "data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json":
		t.addData(name, value)
	case "url-query":
		if raw, found := strings.CutPrefix(value, "+"); found {
			t.query = append(t.query, raw)
		} else {
			t.query = append(t.query, t.urlEncoded(value))
		}
	case "form", "form-string":
		t.addPart(value, name == "form-string")
	case "upload-file":
		t.upload = value
	case "max-time":
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0.001 && seconds <= 3600 {
			t.timeout = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
		}
	case "cacert", "cert", "key":
		t.notef("Left out: curl's option %s. Give the PEM file as %s: in the plan.", name, name)
	default:
		if among(lostValues+lostFlags, name) {
			t.notef("Left out: curl's option %s, which a plan cannot express.", name)
		} else if !t.has(name) {
			t.flags = append(t.flags, name)
		}
	}
}

func (t *transfer) addHeader(line string) {
	if name, value, found := strings.Cut(line, ":"); found {
		value = strings.Trim(value, " \t")
		t.request.headers = append(t.request.headers, header{name, value, value == ""})
	} else if name, found = strings.CutSuffix(strings.TrimSpace(line), ";"); found {
		t.request.headers = append(t.request.headers, header{name: name})
	} else {
		t.notef("Left out: a header that has no name, or comes from a file.")
	}
}

func (t *transfer) setUser(user string) {
	if _, r, _ := t.cutMarker(user); t.isMarker(user) && r != nil {
		r.isPair = true
	} else if !strings.Contains(user, ":") {
		user += ":" + t.newVariable("password", "the password that curl would ask for")
	}
	t.request.basicAuth = user
}

func (t *transfer) enable(setting string) {
	if on := (pair{setting, "true"}); !slices.Contains(t.settings, on) {
		t.settings = append(t.settings, on)
	}
}

func (t *transfer) addSteps() {
	if len(t.urls) == 0 {
		t.notef("Left out: a command without a URL.")
	}
	for _, url := range t.urls {
		if !t.wanted(url) || t.full() {
			continue
		}
		if !t.has("globoff") {
			if glob().MatchString(url) {
				t.notef("A range or list in a URL is sent as it stands. Write ${random(1,9)} or ${pick(a,b)} in its place.")
			}
			url = escapedBracket().ReplaceAllString(url, "$1")
		}
		if s := t.stepFor(url); t.add(s) {
			if t.has("insecure") {
				t.enable("insecure")
			}
			// Without TLS, --http2 only offers an upgrade.
			if t.has("http2-prior-knowledge") || t.has("http2") && strings.HasPrefix(s.origin, "https") {
				t.enable("http2")
			}
		}
	}
}

func (t *transfer) stepFor(url string) *step {
	s := t.request
	s.headers, s.parts, s.follow = slices.Clone(s.headers), slices.Clone(s.parts), t.has("location") || t.has("location-trusted")
	t.locate(&s, url)
	method, query := http.MethodGet, t.query
	switch hasData := t.data != nil || t.dataFile != ""; {
	case t.upload != "":
		if method, s.bodyFile = http.MethodPut, t.file(t.upload); s.target == "" || strings.HasSuffix(s.target, "/") {
			s.target = cmp.Or(s.target, "/") + path.Base(t.upload)
		}
		s.byDefault("Content-Type", "")
	case s.parts != nil:
		method = http.MethodPost
		s.drop("Content-Type") // it has to name the boundary
	case hasData && t.has("get"):
		query = slices.Concat(t.data, query)
	case hasData:
		method = http.MethodPost
		t.setBody(&s)
	}
	if t.has("head") {
		method = http.MethodHead
	}
	if s.method = cmp.Or(s.method, method); s.method != strings.ToUpper(s.method) {
		t.notef("A method is sent in capitals.")
	}
	if len(query) > 0 {
		target, own, _ := strings.Cut(s.target, "?")
		s.target = cmp.Or(target, "/") + "?" + strings.TrimPrefix(own+"&"+strings.Join(query, "&"), "&")
	}
	for _, h := range slices.Backward(t.implied) {
		s.byDefault(h.name, h.value)
	}
	if t.cookies != nil {
		s.byDefault("Cookie", strings.Join(t.cookies, ";"))
	}
	return &s
}
