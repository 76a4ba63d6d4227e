package engine_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/wire"
)

// project is a folder with logs and settings.
type project struct {
	t   *testing.T
	dir string
	now time.Time
}

func newProject(t *testing.T, settings string) project {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	p := project{t, t.TempDir(), time.Now()}
	p.write("perflab.yaml", []byte(settings))
	return p
}

func (p project) write(name string, content []byte) string {
	path := filepath.Join(p.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		p.t.Fatal(err)
	}
	return path
}

// lines spreads n of them evenly between so many minutes ago.
func (p project) lines(text string, n int, from, until float64) []byte {
	var out []byte
	for i := range n {
		ago := time.Duration((from - (from-until)*float64(i)/float64(n)) * float64(time.Minute))
		out = append(append(p.now.Add(-ago).AppendFormat(out, "2006-01-02T15:04:05.000Z07:00 "), text...), '\n')
	}
	return out
}

func (p project) open(options engine.Options) *engine.Lab {
	options.DataDir, options.Root = p.t.TempDir(), p.dir
	lab, err := engine.Open(options)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = lab.Close() })
	return lab
}

var reader = engine.Caller{Name: "agent:test", Agent: true}

func lastMinutes(service string, minutes result.Seconds) engine.LogsRequest {
	return engine.LogsRequest{Service: service, Since: new(60 * minutes)}
}

func (p project) logs(req engine.LogsRequest) result.Logs {
	p.t.Helper()
	logs, err := p.open(engine.Options{}).Logs(p.t.Context(), reader, req)
	if err != nil {
		p.t.Fatal(err)
	}
	return logs
}

func gzipped(members ...[]byte) []byte {
	var out bytes.Buffer
	for _, member := range members {
		w := gzip.NewWriter(&out)
		_, _ = w.Write(member)
		_ = w.Close()
	}
	return out.Bytes()
}

const appService = "services: {app: {files: app.log}}"

func TestAllOfTheWindowIsReadFromRotatedFiles(t *testing.T) {
	p := newProject(t, appService)
	packer, _ := zstd.NewWriter(nil)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(p.lines("INFO a", 32, 14, 13))
	p.write("app.log", p.lines("INFO a", 1, 2, 1))
	p.write("app.log.1", p.lines("INFO a", 2, 4, 3))
	p.write("app.log.2.gz", gzipped(p.lines("INFO a", 2, 8, 7), p.lines("INFO a", 2, 6, 5)))
	p.write("app.log-20270101.zst", packer.EncodeAll(p.lines("INFO a", 8, 10, 9), nil))
	p.write("app-2027-01-01T10-00-00.000.log", p.lines("INFO a", 16, 12, 11))
	p.write("app.log.3", wide)
	p.write("app.log.4.gz", gzipped(nil))
	p.write("app.log.5.gz", nil)
	p.write("app.log.8", fmt.Appendf(nil, "[\n {\n  \"ts\": %d,\n  \"msg\": \"a\"\n }\n]", p.now.Unix()-60))
	p.write("app.log.6", p.lines("INFO a", 64, 90, 80))
	p.write("app-2.log", p.lines("INFO another replica", 128, 2, 1))
	if logs := p.logs(lastMinutes("app", 15)); logs.Records != 64 || !logs.Complete {
		t.Errorf("got %d records, with gaps %q", logs.Records, logs.Gaps)
	}

	whole := gzipped(p.lines("INFO b", 5000, 3, 2))
	p.write("app.log.7.gz", whole[:len(whole)/2])
	if logs := p.logs(lastMinutes("app", 15)); logs.Records < 1000 || logs.Complete || !strings.Contains(logs.Gaps[0], "app.log.7.gz") {
		t.Errorf("with an archive cut short, got %d records, with gaps %q", logs.Records, logs.Gaps)
	}
}

func TestAnOldFileIsNotNow(t *testing.T) {
	p := newProject(t, appService)
	p.write("app.log", append([]byte("ERROR without a time\n"), p.lines("ERROR out of memory", 10, 3000, 2000)...))
	logs := p.logs(lastMinutes("app", 15))
	if logs.Records != 0 || logs.RootCause != nil || logs.Undated != 1 || p.now.Sub(logs.Oldest).Round(time.Minute) != 3000*time.Minute {
		t.Errorf("got %+v", logs)
	}
}

func TestALargeFileIsEnteredAtTheWindow(t *testing.T) {
	p := newProject(t, appService)
	filler := "INFO " + strings.Repeat("routine ", 30)
	early, late := p.lines(filler, 70_000, 600, 10), p.lines(filler, 1000, 9, 8)
	strays := slices.Concat(p.lines("WARN early", 1, 9.4, 9), p.lines(filler, 100, 9.9, 9.6), []byte("2066-01-01T00:00:00Z INFO future\n"))
	trouble := p.lines("ERROR deadlock detected", 50, 7, 6)
	for name, content := range map[string][]byte{"in order": slices.Concat(early, strays, late, trouble), "put together": slices.Concat(strays, late, trouble, early)} {
		p.write("app.log", content)
		logs := p.logs(lastMinutes("app", 9.5))
		before, _, _ := bytes.Cut(content, trouble)
		line := int64(bytes.Count(before, []byte("\n")) + 1)
		if logs.Records != 1051 || logs.RootCause == nil || logs.RootCause.Evidence[0].Line != line {
			t.Errorf("%s: got %d records, and %+v, want line %d", name, logs.Records, logs.RootCause, line)
		}
	}
}

func TestPagesHoldEveryRecordOfAPatternOnce(t *testing.T) {
	p := newProject(t, appService)
	p.write("app.log", slices.Concat(p.lines("INFO other", 5, 9, 8), p.lines("ERROR no token=abcd1234 for 7", 45, 7, 6)))
	req := lastMinutes("app", 15)
	req.PatternID = p.logs(req).Patterns[0].ID
	for page := p.logs(req).Page; len(page) > 0; page = p.logs(req).Page {
		for _, r := range page {
			if req.Offset++; r.Line != int64(5+req.Offset) || strings.Contains(r.Message, "abcd1234") {
				t.Fatalf("record %d is %+v", req.Offset, r)
			}
		}
	}
	if req.Offset != 45 {
		t.Errorf("the pages held %d records", req.Offset)
	}
}

func TestTroubleIsFollowedIntoAnotherService(t *testing.T) {
	for name, symptom := range map[string]string{
		"by name": "ERROR the ledger answered 503", "by address": "ERROR timeout on localhost:7001", "by trace": `{"level":"error","msg":"call failed","trace_id":"4bf92f3577b34da6"}`,
	} {
		p := newProject(t, "services: {gate: {files: gate.log}, idle: {files: idle.log}, ledger: {files: ledger.log, urls: ['http://127.0.0.1:7001']}}")
		calm := p.lines("INFO served", 600, 30, 0)
		gate := p.lines(symptom, 40, 5, 1)
		if symptom[0] == '{' {
			gate = bytes.ReplaceAll(p.lines("stdout F "+symptom, 40, 5, 1), []byte("+00:00"), []byte("Z"))
		}
		p.write("gate.log", slices.Concat(calm, gate))
		p.write("idle.log", slices.Concat(calm, p.lines("ERROR deadlock detected", 40, 5, 1)))
		p.write("ledger.log", slices.Concat(calm, p.lines("ERROR no space left on device trace_id=4bf92f3577b34da6", 40, 5.01, 1)))
		if c := p.logs(lastMinutes("gate", 15)).RootCause; c == nil || c.Upstream == nil || c.Upstream.Service != "ledger" || !strings.Contains(c.Summary, "A disk is full") {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestAProjectsSourceIsHeldToTheAgentsRules(t *testing.T) {
	outside := project{t: t, dir: t.TempDir(), now: time.Now()}
	secret := outside.write("secret.log", outside.lines("INFO private", 1, 2, 1))
	settings := fmt.Sprintf(`services:
  path: {files: %q}
  glob: {files: %q}
  link: {files: link.log}
  unit: {journald: ssh}
  host: {loki: {url: "http://logs.example.com"}}
  variable: {loki: {url: "http://localhost:1", headers: {Authorization: "${HOME}"}}}`, secret, filepath.Join(outside.dir, "*"))
	p := newProject(t, settings)
	if err := os.Symlink(secret, filepath.Join(p.dir, "link.log")); err != nil {
		t.Fatal(err)
	}
	lab := p.open(engine.Options{Network: &wire.Network{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
		},
		Dial: func(_ context.Context, host string, _ netip.AddrPort) (net.Conn, error) {
			t.Errorf("%s was dialled", host)
			return nil, net.ErrClosed
		},
	}})
	for _, name := range []string{"path", "glob", "link", "unit", "host", "variable"} {
		if _, err := lab.Logs(t.Context(), reader, lastMinutes(name, 15)); err == nil || result.AsError(err).Code != result.CodeForbidden || name == "glob" && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	trusted := p.open(engine.Options{Config: filepath.Join(p.dir, "perflab.yaml")})
	if logs, err := trusted.Logs(t.Context(), reader, lastMinutes("path", 15)); err != nil || logs.Records != 1 {
		t.Errorf("with --config, got %d records and %v", logs.Records, err)
	}
}

func TestARunCarriesWhatItsServiceLogged(t *testing.T) {
	var log atomic.Pointer[os.File]
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		_, _ = fmt.Fprintln(log.Load(), time.Now().Format(time.RFC3339Nano), "WARN slow query on orders")
	}))
	defer server.Close()
	p := newProject(t, "services: {app: {files: app.log, urls: ["+server.URL+"]}}")
	file, err := os.OpenFile(p.write("app.log", p.lines("ERROR cannot mail", 600, 10, 0)), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	log.Store(file)
	lab := p.open(engine.Options{})
	r, err := lab.StartRun(t.Context(), reader, engine.RunRequest{Request: result.Request{URL: server.URL + "/orders"}, Load: engine.LoadRequest{Requests: new(int64(50))}})
	if err == nil {
		r, err = lab.Wait(t.Context(), r.ID, nil)
	}
	if err != nil || r.Logged == nil || len(r.Logged.Surged) != 1 || r.Logged.Surged[0].Count != 50 {
		t.Fatalf("got %+v, and %v", r.Logged, err)
	}
	if logs, err := lab.Logs(t.Context(), reader, engine.LogsRequest{Service: "app", ResultID: r.ID, Text: "SLOW"}); err != nil || logs.Records != 50 {
		t.Errorf("the result's window has %d records, and %v", logs.Records, err)
	}
}

func TestFiltersDoNotChangeTheRootCause(t *testing.T) {
	p := newProject(t, appService)
	p.write("app.log", slices.Concat(
		p.lines("INFO GET /orders 200 5ms", 1500, 40, 0), p.lines("ERROR cannot mail: 550", 500, 40, 0), p.lines("INFO POST /pay 500 9ms", 200, 5, 0),
		p.lines("ERROR deadlock detected", 100, 5, 0), p.lines("ERROR timeout on search-1", 60, 2, 0)))
	want := p.logs(lastMinutes("app", 15)).RootCause
	if want == nil || want.Kind != "deadlock" || want.Confidence != result.High {
		t.Fatalf("got %+v", want)
	}
	req := lastMinutes("app", 15)
	for _, c := range []struct {
		level, text string
		patterns    int
	}{{"error", "", 3}, {"fatal", "", 0}, {"", "/pay", 1}, {"", "mail", 1}, {"", "deadlock", 1}} {
		req.Level, req.Text, req.PatternID = c.level, c.text, ""
		logs := p.logs(req)
		if logs.RootCause == nil || logs.RootCause.Summary != want.Summary || logs.RootCause.Confidence != want.Confidence || logs.PatternCount != c.patterns {
			t.Fatalf("%+v: %d patterns, and %+v", c, logs.PatternCount, logs.RootCause)
		}
		req.PatternID = logs.RootCause.PatternID
		if page := p.logs(req).Page; len(page) == 0 || page[0].Message != "deadlock detected" {
			t.Errorf("%+v: the cause's records are %+v", c, page)
		}
	}
	req.Text, req.PatternID = "search", ""
	if cause := p.logs(req).RootCause; cause == nil || cause.Dependency != "search-1" {
		t.Errorf("a text that picks out other trouble gives %+v", cause)
	}
}
