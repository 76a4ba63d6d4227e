package plan_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

const base = "base_url: api.test/v1\n"

func compileScript(t *testing.T, text string, w world) *plan.Plan {
	t.Helper()
	p, err := plan.Compile(result.Request{Plan: text}, w)
	if err != nil {
		t.Fatalf("%s\n%v %+v", text, err, result.AsError(err).Mistakes)
	}
	return p
}

// filled is a step's request with one row of each table, and one value in every slot.
func filled(p *plan.Plan, step, row int, value string) wire.Message {
	v := plan.Values{Rows: slices.Repeat([]int{row}, len(p.Tables)), User: 1, Next: func() int64 { return 7 }}
	for range p.Slots {
		v.Slots = append(v.Slots, plan.Value{Text: []byte(value), Known: true})
	}
	m := p.Steps[step].OwnMessage()
	p.Steps[step].Fill(&m, &v, nil)
	return m
}

func headerIn(m wire.Message, name string) string {
	if i := slices.IndexFunc(m.Header, func(f wire.Field) bool { return f.Is(name) }); i >= 0 {
		return m.Header[i].Value
	}
	return ""
}

func TestEachMistakeIsReportedOnceOnItsLine(t *testing.T) {
	// A comment gives what is said of its line, in the message or the fix.
	for _, text := range []string{`base_url: htp://x # does not start with http
users: 5 # under load:
headers:
  a b: c # not a valid header name
  X-B: ${tokn} # Did you mean ${token}?
data:
  people: {file: people.csv, order: sometimes} # in_turn
  other: {fiel: people.csv} # Did you mean file?
  lost: lost.csv # lost.csv
load:
  abort_on: "nostep: errors>5%" # names no step
  stages:
    - {duration: soon, users: 3} # 30s
setup:
  - url: /login
    extarct: {token: a} # Did you mean extract?
steps:
  - ulr: /a/${token} # Did you mean url?
  - url: /${nope}/${uuid(3)} # neither a value & no generator
    think: 3s-1s # a range
    per_user: true # no effect
    headers:
      bad one: 1 # header name
      X-C: ${people.emial} # Did you mean email?
    json:
      a: ${UNSET} # not set
      b: ${peple.email} # Did you mean people?
      c: ${later} # no value yet
    expect: {status: [20, 7]} # "20" & "7"
    extract: {later: {regex: "("}} # RE2
    thresholds: first_event_p95<1s # whole plan
  - name: nowhere # has no url
  - url: “/a” # curly quotes
`,
		"steps:\n  - /a # base_url\n  - /b\n",
		base + "stpes: [/a] # Did you mean steps?\n",
		base + "headers: {A: '${id}'} # no step has the values\nsteps: [{url: /a, extract: {id: id}}]\n",
		base + "steps:\n\t- /a # a tab\n",
		base + "steps:\n  - /caf\xe9 # UTF-8\n",
		"```yaml # Markdown\nsteps: [/a]\n```\n",
		base + "steps:\n  - url: /a\n    url: /b # already given on line 3\n",
		base + "scenarios:\n  - weight: -1 # out of range\n    steps: [/a]\n",
		base + "steps: [{url: /a, cacert: x}] # cannot have\ncert: lost.pem # lost.pem\n",
	} {
		_, err := plan.Compile(result.Request{Plan: text}, world{"people.csv": "email\na\n"})
		if err == nil {
			t.Fatalf("no mistake in %s", text)
		}
		left := result.AsError(err).Mistakes
		for n, line := range strings.Split(text, "\n") {
			_, comment, _ := strings.Cut(line, " # ")
			for want := range strings.SplitSeq(comment, " & ") {
				i := slices.IndexFunc(left, func(m result.Mistake) bool {
					return m.Line == n+1 && m.Fix != "" && strings.Contains(m.Message+m.Fix, want)
				})
				if want != "" && i < 0 {
					t.Errorf("%s: not reported", line)
				} else if want != "" {
					left = slices.Delete(left, i, i+1)
				}
			}
		}
		if len(left) > 0 {
			t.Errorf("also reported: %+v", left)
		}
	}
}

func TestABadArgumentIsNoMistakeOfThePlan(t *testing.T) {
	for _, req := range []result.Request{{URL: "ftp://a"}, {Headers: []string{"no colon"}}, {Method: "PUT"}} {
		req.Plan = base + "steps: [/a, /b]"
		if _, err := plan.Compile(req, world{}); err == nil || result.AsError(err).Mistakes != nil {
			t.Errorf("%+v: got %#v", req, err)
		}
	}
}

func TestStepsOnTheWire(t *testing.T) {
	const first = "  - {url: /first, extract: {v: v, UP: v}}\n"
	for _, c := range []struct{ top, step, given, value, want string }{
		{step: "/a/${v}", value: "..", want: "GET /v1/a/${v} | http://api.test/v1/a/%2E%2E"},
		{step: "/a/${v|raw}", value: "b/c d", want: "GET /v1/a/${v|raw} | http://api.test/v1/a/b/c%20d"},
		{step: "${v}", value: "https://else.test/x?y=1#z", want: "GET ${v} | http://api.test/x?y=1"},
		{step: "${UP}", value: "/x", want: "GET ${UP} | http://api.test/x"},
		{step: "http://api.test/v1/a", given: "b.test:81", want: "GET /a | http://b.test:81/a"},
		{step: "http://else.test/a", given: "b.test", want: "GET /a | http://else.test/a"},
		{step: "{name: q, url: '/a?b=1', query: {c: 'd e', f: ${seq()}}}", want: "q | http://api.test/v1/a?b=1&c=d+e&f=7"},
		{step: "{name: j, url: /, json: {n: ${seq()}, s: ${seq()|string}, v: ${v}, j: ${v|json}, z: 007}}", value: "5",
			want: `j | http://api.test/v1/ | application/json | {"n":7,"s":"7","v":"5","j":5,"z":"007"}`},
		{top: "headers: {content-type: application/vnd.api+json}\n", step: "{name: t, url: /, json: []}", want: "t | http://api.test/v1/ | application/vnd.api+json | []"},
		{top: "headers: {content-type: application/json}\n", step: "{name: f, url: /, form: {a: b}}", want: "f | http://api.test/v1/ | application/x-www-form-urlencoded | a=b"},
		{step: "{name: s, url: '/${n}/${n}', set: {n: ${seq()}}, body: '$${v} $${seq()}'}", want: "s | http://api.test/v1/7/7 | application/x-www-form-urlencoded | ${v} ${seq()}"},
	} {
		p, err := plan.Compile(result.Request{URL: c.given, Plan: base + c.top + "steps:\n" + first + "  - " + c.step}, world{})
		if err != nil {
			t.Fatalf("%s: %v", c.step, err)
		}
		m := filled(p, 1, 0, c.value)
		if got := strings.TrimRight(fmt.Sprintf("%s | %s%s | %s | %s", p.Steps[1].Name, m.Origin, m.Target, headerIn(m, "content-type"), m.Body), " |"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.step, got, c.want)
		}
	}
}

func TestAHeaderForAllStepsWaitsForItsValues(t *testing.T) {
	p := compileScript(t, base+"headers: {Authorization: Bearer ${token}}\nsteps: [{url: /login, extract: {token: token}}, /me]", world{})
	if login, me := headerIn(filled(p, 0, 0, "t"), "authorization"), headerIn(filled(p, 1, 0, "t"), "authorization"); login != "" || me != "Bearer t" {
		t.Errorf("got %q and %q", login, me)
	}
}

func TestEscapingRoundTrips(t *testing.T) {
	p := compileScript(t, base+`setup: [{url: /, extract: {v: v}}]
steps:
  - {url: "/${v}/end?q=${v}", headers: {X-V: "<${v}>"}, json: {whole: ${v}, part: '"${v}"'}}
  - {url: /, form: {a: ${v}, b: end}}
  - {url: /, body: '<a b="${v}">${v}</a>'}
  - url: /
    headers: {Content-Type: multipart/form-data}
    multipart: {a: ${v}, f: {file: f.png, filename: "${v}.png"}}
`, world{"f.png": "\x00\r\n${v}"})
	random, letters := rand.New(rand.NewPCG(5, 6)), []rune("ab /?#&=+%\"'\\<>.;{}$é😀\r\n\x00\x1f")
	for range 500 {
		var value string
		for range random.IntN(8) {
			value += string(letters[random.IntN(len(letters))])
		}
		same := func(place, got string, err error) {
			if got != value || err != nil {
				t.Fatalf("%s: %q came back as %q, %v", place, value, got, err)
			}
		}
		m := filled(p, 0, 0, value)
		path, query, _ := strings.Cut(m.Target, "?")
		segment, err := url.PathUnescape(strings.Split(path, "/")[2])
		same("path", segment, err)
		fields, err := url.ParseQuery(query)
		same("query", fields.Get("q"), err)
		var object struct{ Whole, Part string }
		err = json.Unmarshal(m.Body, &object)
		same("JSON", object.Whole, err)
		same("JSON string", object.Part[1:len(object.Part)-1], err)
		fields, err = url.ParseQuery(string(filled(p, 1, 0, value).Body))
		same("form", fields.Get("a"), err)

		if header := headerIn(m, "x-v"); strings.ContainsAny(header, "\r\n\x00\x1f") {
			t.Fatalf("a control character in the header %q", header)
		} else if !strings.ContainsAny(value, "\r\n\x00\x1f") {
			same("header", header[1:len(header)-1], nil)
			var element struct {
				B    string `xml:"b,attr"`
				Text string `xml:",chardata"`
			}
			err = xml.Unmarshal(filled(p, 2, 0, value).Body, &element)
			same("XML", element.Text, err)
			same("XML attribute", element.B, err)
		}

		m = filled(p, 3, 0, value)
		_, parameters, _ := mime.ParseMediaType(headerIn(m, "content-type"))
		form, err := multipart.NewReader(bytes.NewReader(m.Body), parameters["boundary"]).ReadForm(1 << 20)
		if err != nil || len(form.File["f"]) != 1 || form.File["f"][0].Size != 7 || strings.Contains(form.File["f"][0].Filename, "${v}") {
			t.Fatalf("%q: %v", m.Body, err)
		}
		same("multipart", form.Value["a"][0], nil)
	}
}

func asUTF16(text string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestAPlanReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = base + "steps:\n  - url: /a\n    json: {who: Zoë 😀, n: ${seq()}}\n"
	want := filled(compileScript(t, clean, world{}), 0, 0, "")
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", " \r\n"), asUTF16(clean), "---\n" + clean + "---\n",
		"{\n\t" + `"baseUrl": "api.test\/v1", "steps": [{"URL": "/a", "json": {"who": "Zo\u00eb \ud83d\ude00", "n": "${seq()}"}}]}`,
		base + "x-step: &step {url: /a}\nsteps: [{<<: *step, json: {who: Zoë 😀, n: ${seq()}}}]",
	} {
		if got := filled(compileScript(t, text, world{}), 0, 0, ""); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestAJSONCheckTakesAStructure(t *testing.T) {
	checks := compileScript(t, base+"steps: [{url: /, expect: {json: {a: {b: [1]}}}}]", world{}).Steps[0].Checks
	if checks.Body([]byte(`{"a": {"b": [1]}}`), nil) != nil || checks.Body([]byte(`{"a": ""}`), nil) == nil {
		t.Error("the structure is not what is compared")
	}
}

func TestOnlyWhatWasGivenOverridesAPlan(t *testing.T) {
	const (
		plain  = "load: {users: 3, duration: 7s}"
		staged = "load: {stages: [{duration: 2s, rate: 50}, {duration: 3s, rate: 0}]}"
	)
	for _, c := range []struct {
		load  string
		given plan.LoadRequest
		paced bool
		want  string
	}{
		{plain, plan.LoadRequest{}, true, "3 users, 7 s, 0 requests, 0/s, 0 stages, think true"},
		{plain, plan.LoadRequest{Requests: new(int64(9))}, true, "3 users, 0 s, 9 requests, 0/s, 0 stages, think true"},
		{plain, plan.LoadRequest{Rate: new(5.0)}, true, "10000 users, 7 s, 0 requests, 5/s, 0 stages, think true"},
		{staged, plan.LoadRequest{}, true, "10000 users, 5 s, 0 requests, 50/s, 2 stages, think true"},
		{staged, plan.LoadRequest{Users: new(2)}, true, "2 users, 5 s, 0 requests, 50/s, 0 stages, think true"},
		{staged, plan.LoadRequest{}, false, "10000 users, 5 s, 0 requests, 50/s, 0 stages, think false"},
	} {
		l, err := compileScript(t, base+c.load+"\nsteps: [{url: /, think: 1s}]", world{}).Level(c.given, c.paced)
		if got := fmt.Sprintf("%d users, %g s, %d requests, %g/s, %d stages, think %t", l.Users, l.Duration, l.Requests, l.Rate, len(l.Stages), l.Think); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.load, got, err, c.want)
		}
	}
}

func TestAnInlinePlanIsStoredUnlessItHoldsACredential(t *testing.T) {
	for step, stored := range map[string]bool{
		"{url: /, json: {password: ${PASSWORD}}}": true, "{url: /, extract: {token: access_token}}": true,
		"{url: /, json: {password: hunter22}}": false, "{url: /, query: {api_key: hunter22}}": false, "{url: /, basic_auth: 'a:hunter22'}": false,
		"{url: /, multipart: {token: hunter22}}": false, "{url: /, set: {secret: hunter22}}": false, "{url: /, headers: {Cookie: a=hunter22}}": false,
	} {
		text := base + "steps: [" + step + "]"
		if got := compileScript(t, text, world{"PASSWORD": "hunter22"}).Stored.Plan; (got == text) != stored {
			t.Errorf("%s: stored as %q", step, got)
		}
	}
}

// rowsOf reads the columns a and b of a file.
func rowsOf(file string) (rows [][]string, err error) {
	p, err := plan.Compile(result.Request{Plan: base + "data: {d: d.csv}\nsteps: [{url: /, json: [${d.a}, ${d.b}]}]"}, world{"d.csv": file})
	for n := 0; err == nil && n < p.Tables[0].Rows(); n++ {
		rows = append(rows, nil)
		err = json.Unmarshal(filled(p, 0, n, "").Body, &rows[n])
	}
	return rows, err
}

func TestACSVReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "a,b\n007,\"é, \"\"x\"\"\"\n2,\n"
	for _, file := range []string{
		clean, "\ufeff" + clean, asUTF16(clean), strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", ",,\n"), "\n" + clean + ",\n\n", "sep=;\nA;B\n007;\"é, \"\"x\"\"\"\n2;", "b\ta\n\"é, \"\"x\"\"\"\t 007 \n\t2\n",
	} {
		if rows, err := rowsOf(file); err != nil || !reflect.DeepEqual(rows, [][]string{{"007", `é, "x"`}, {"2", ""}}) {
			t.Errorf("%q: got %q, %v", file, rows, err)
		}
	}
	for file, want := range map[string]string{
		"a,b\n1,caf\xe9\n": "line 2 of d.csv is not UTF-8", "a,b;c\n1,2;3\n": "delimiter", "a,b\n1,2\n3,4,5\n": "line 3", "a,b\n": "no rows",
		"Export\na,b\n1,2\n": "no title", "Export,\na,b\n1,2\n": "no title", "Export\n" + clean: "no title", "a,b,b\n1,2,3\n": "two columns", "a,b\n1,5\" disk\n": "quote",
	} {
		if _, err := rowsOf(file); err == nil || !strings.Contains(err.Error()+result.AsError(err).Fix, want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

// FuzzTable reads any file without a panic, and what encoding/csv writes as it was written.
func FuzzTable(f *testing.F) {
	f.Add("a;b\n1;\"2\n3\"\n", `x,"y"`)
	f.Fuzz(func(t *testing.T, file, value string) {
		_, _ = rowsOf(file)
		value = strings.TrimSpace(strings.NewReplacer("\r", "", "\x00", "").Replace(strings.ToValidUTF8(value, "")))
		value = strings.ToValidUTF8(value, "")
		var written strings.Builder
		_ = csv.NewWriter(&written).WriteAll([][]string{{"a", "b"}, {"1", value}})
		if rows, err := rowsOf(written.String()); err != nil || len(rows) != 1 || rows[0][1] != value {
			t.Errorf("%q: got %q, %v", written.String(), rows, err)
		}
	})
}

func FuzzScript(f *testing.F) {
	for _, example := range documentedPlans(f) {
		f.Add(example)
	}
	f.Add(`{"steps": [{"url": "a.test:1/${seq()}", "json": {"a": "\ud83d\ude00${uuid()}"}, "basic_auth": "a:${user()}"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := plan.Compile(result.Request{Plan: text}, documentedWorld)
		if err != nil {
			if problem := result.AsError(err); problem.Code != result.CodeInvalid || problem.Fix == "" {
				t.Fatalf("%#v", problem)
			}
			return
		}
		for i := range p.Steps {
			m := filled(p, i, 0, "a\r\n b")
			if strings.ContainsAny(m.Target, "\r\n ") || slices.ContainsFunc(m.Header, func(f wire.Field) bool { return strings.ContainsAny(f.Name+f.Value, "\r\n") }) {
				t.Fatalf("%+v", m)
			}
		}
	})
}
