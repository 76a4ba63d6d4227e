package logs

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"perflab/analysis/result"
)

var (
	written = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	kolkata = time.FixedZone("+05:30", 5*3600+1800)
)

func read(text string) (records []Record) {
	s := NewStream(&Origin{Name: "test.log", Written: written, Zone: kolkata, Numbered: true}, func(r *Record) { records = append(records, *r) })
	_, _ = s.ReadFrom(strings.NewReader(text))
	s.Close()
	return records
}

func describe(r Record) string {
	when := "-"
	if r.Time != 0 {
		when = r.Time.Time().Format("2006-01-02T15:04:05.999999999")
	}
	return fmt.Sprintf("%s %s|%s", when, r.Level, r.Message)
}

func TestFormats(t *testing.T) {
	const at = "2027-01-01T10:00:00"
	for line, want := range map[string]string{
		"GET /posts?q=( 500 1.475 ms - 2": "- error|GET /posts?q=( 500 1.475 ms - 2",
		"GET /posts 5000 times":           "- |GET /posts 5000 times",
		// Times. A line without a zone is five and a half hours east.
		"Dec 31 23:59:59 web-1 cron[7]: done":           "2026-12-31T18:29:59 |done",
		"Jan  1 15:30:00 web-1 kernel: eth0 is up":      at + " |eth0 is up",
		"2027-01-01T10:00:00Z INFO up":                  at + " info|up",
		"2027-01-01T13:00:00.5+03:00 INFO up":           at + ".5 info|up",
		"2027-01-01 15:30:00,250 INFO up":               at + ".25 info|up",
		"2027-01-01 05:00:00 -0500 INFO up":             at + " info|up",
		"2027/01/01 15:30:00 listening on :80":          at + " |listening on :80",
		"[Fri Jan 01 15:30:00.25 2027] [core:error] no": at + ".25 error|no",
		"31/12/2026 15:30:00 WARN late":                 "2026-12-31T10:00:00 warn|late",
		"01/02/2027 15:30:00 WARN late":                 "2027-01-02T10:00:00 warn|late",
		"15:30:00.123 [main] INFO com.a.B - up":         "- info|up",
		`{"ts":1677223256169,"msg":"a"}`:                "2023-02-24T07:20:56.169 |a",
		`{"ts":1677223256.169,"msg":"a"}`:               "2023-02-24T07:20:56.169 |a",
		`{"ts":1.677223256169e9,"msg":"a"}`:             "2023-02-24T07:20:56.169 |a",
		`{"ts":1677223256169000,"msg":"a"}`:             "2023-02-24T07:20:56.169 |a",
		`{"ts":"1677223256169000000","msg":"a"}`:        "2023-02-24T07:20:56.169 |a",
		`1677223256.169 WARN a`:                         "2023-02-24T07:20:56.169 warn|a",

		// Structured lines.
		`{"level":50,"time":1798797600000,"msg":"lost"}`:                                        at + " error|lost",
		`{"time":"2027-01-01T10:00:00Z","level":"ERROR+4","msg":"lost"}`:                        at + " error|lost",
		`{"@t":"2027-01-01T10:00:00Z","@mt":"Order {Id} for {@Who}","Id":7,"Who":"Ann"}`:        at + " info|Order 7 for Ann",
		`{"@t":"2027-01-01T10:00:00Z","@l":"Warning","@m":"slow"}`:                              at + " warn|slow",
		`{"Timestamp":"2027-01-01T10:00:00Z","LogLevel":"Information","Message":"up"}`:          at + " info|up",
		`{"@timestamp":"2027-01-01T10:00:00Z","log":{"level":"warn"},"message":"slow"}`:         at + " warn|slow",
		`{"@timestamp":"2027-01-01T10:00:00Z","message":"[ERROR] - Pay - no answer in 30 s"}`:   at + " error|no answer in 30 s",
		`time=2027-01-01T10:00:00Z level=warn msg="said \"no\"" user=7`:                         at + ` warn|said "no"`,
		`{"log":"ERROR lost\n","stream":"stderr","time":"2027-01-01T10:00:00Z"}`:                at + " error|lost",
		`2027-01-01T10:00:00.000000001Z stdout F {"level":"info","msg":"up"}`:                   at + ".000000001 info|up",
		`<11>1 2027-01-01T10:00:00Z web-1 app 7 - [a b="c"] lost`:                               at + " error|lost",
		`2027-01-01T13:00:00.000000+03:00 web-1 app[7]: WARN slow`:                              at + " warn|slow",
		`10.0.0.1 - bo [01/Jan/2027:10:00:00 +0000] "GET /error HTTP/1.1" 200 5 "-" "curl/8.0"`: at + ` info|"GET /error HTTP/1.1" 200 5 "-" "curl/8.0"`,
		`::1 - - [01/Jan/2027:10:00:00 +0000] "GET / HTTP/1.1" 502 5`:                           at + ` error|"GET / HTTP/1.1" 502 5`,

		// Headers of text.
		"2027-01-01T10:00:00.000Z  WARN 7 --- [nio-exec-1] c.a.Shop   : slow": at + " warn|slow",
		"2027-01-01 15:30:00 [pool-1] ERROR c.a.Shop (Shop.java:4) - lost":    at + " error|lost",
		" INFO 2027-01-01 15:30:00 c.a.Shop: up":                              at + " info|up",
		"2027-01-01 15:30:00,000 - shop - CRITICAL - lost":                    at + " fatal|lost",
		"ERROR:root:lost": "- error|lost",
		"[2027-01-01 15:30:00 +0530] [12] [WARNING] slow":                        at + " warn|slow",
		"2027/01/01 15:30:00 [error] 7#7: *5 connect() failed":                   at + " error|connect() failed",
		"2027-01-01 10:00:00.000 UTC [77] app@shop FATAL:  too many clients":     at + " fatal|too many clients",
		"01-Jan-2027 15:30:00.000 SEVERE [main] lost":                            at + " error|lost",
		"2027-01-01 15:30:00 [错误] 数据库连接超时":                                       at + " error|数据库连接超时",
		"E0101 15:30:00.000000       1 main.go:7] lost":                          at + " error|lost",
		"2027-01-01T10:00:00.000Z\terror\tshop/main.go:7\tlost":                  at + " error|lost",
		"fail: Shop.Orders[0]\n      => RequestId:7\n      lost":                 "- error|lost",
		"Jan 01, 2027 3:30:00 PM com.a.Shop pay\nSEVERE: lost":                   at + " error|lost",
		"\ufeff\x1b[31m2027-01-01T10:00:00Z\x1b[0m \x1b[1mERROR\x1b[0m lost\r\n": at + " error|lost",

		// Words of a message are no header.
		"2027-01-01 15:30:00 Job ended with ERROR code 5":     at + " |Job ended with ERROR code 5",
		"2027-01-01 15:30:00 Error reading the file":          at + " error|Error reading the file",
		"2027-01-01 15:30:00 expiry: 1514038530000 is passed": at + " |expiry: 1514038530000 is passed",
		"Information about the build":                         "- |Information about the build",
	} {
		if records := read(line); len(records) != 1 || describe(records[0]) != want {
			t.Errorf("%q\n got %s (%d records)\nwant %s", line, describe(records[0]), len(records), want)
		}
	}
}

const (
	javaTrace = `java.lang.IllegalStateException: cannot pay
	at shop.Pay.run(Pay.java:1)
Caused by: java.sql.SQLException: no connection
	at shop.Db.open(Db.java:2)
Caused by: java.net.ConnectException: Connection refused
	at shop.Socket.dial(Socket.java:3)
	Suppressed: java.io.IOException: cannot close
		at shop.Socket.close(Socket.java:4)
	Caused by: java.io.EOFException: ended
	... 3 more
`
	dotnetTrace = `      System.InvalidOperationException: cannot pay
       ---> System.Data.DataException: no connection
       ---> System.Net.Sockets.SocketException (111): Connection refused
         at Shop.Socket.Dial() in Socket.cs:line 3
         --- End of inner exception stack trace ---
         at Shop.Pay.Run()
`
	pythonTrace = `Traceback (most recent call last):
  File "db.py", line 2, in open
    dial()
ConnectionRefusedError: [Errno 111] Connection refused

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "pay.py", line 1, in run
    open()
RuntimeError: cannot pay
`
	nodeTrace = `Error: cannot pay
    at run (/app/pay.js:1:1) {
  [cause]: Error: connect ECONNREFUSED 10.0.0.7:5432
      at dial (node:net:3:1) {
    errno: -111
  }
}
`
	goTrace = `panic: runtime error: index out of range [3] with length 0

goroutine 1 [running]:
main.(*Cart).Last(...)
	/app/cart.go:3 +0x1d
main.main()
	/app/main.go:9 +0x2a
exit status 2
`
)

func TestAStackTraceIsOneRecordWithItsInnermostCause(t *testing.T) {
	const failed, after = "2027-01-01T10:00:00Z ERROR failed\n", "2027-01-01T10:00:01Z INFO next\n"
	for text, want := range map[string]Cause{
		failed + javaTrace: {"java.net.ConnectException: Connection refused", "java.net.ConnectException", "shop.Socket.dial(Socket.java:3)"},
		"fail: Shop[0]\n      failed\n" + dotnetTrace: {
			"System.Net.Sockets.SocketException (111): Connection refused", "System.Net.Sockets.SocketException", "Shop.Socket.Dial() in Socket.cs:line 3",
		},
		failed + pythonTrace: {"ConnectionRefusedError: [Errno 111] Connection refused", "ConnectionRefusedError", `File "db.py", line 2, in open`},
		pythonTrace:          {"ConnectionRefusedError: [Errno 111] Connection refused", "ConnectionRefusedError", `File "db.py", line 2, in open`},
		failed + nodeTrace:   {"Error: connect ECONNREFUSED 10.0.0.7:5432", "Error", "dial (node:net:3:1) {"},
		goTrace:              {Frame: "/app/cart.go:3 +0x1d"},
	} {
		var docker, cri, syslog strings.Builder
		for line := range strings.Lines(text + after) {
			fmt.Fprintf(&docker, `{"log":%q,"stream":"stderr","time":"2027-01-01T10:00:00Z"}`+"\n", line)
			cri.WriteString("2027-01-01T10:00:00Z stderr F " + line)
			syslog.WriteString("Jan  1 15:30:00 web-1 app[7]: " + line)
		}
		forms := map[string]string{"plain": text + after, "CRLF": strings.ReplaceAll(text+after, "\n", "\r\n"), "Docker": docker.String(), "CRI": cri.String()}
		if !strings.HasPrefix(text, "fail") { // under syslog, indentation alone joins nothing
			forms["syslog"] = syslog.String()
		}
		for name, form := range forms {
			records := read(form)
			if len(records) != 2 || records[0].Level < result.LogError || records[1].Line != int64(strings.Count(text, "\n")+1) {
				t.Errorf("%s: %.40q gave %d records: %+v", name, text, len(records), records)
			} else if got := causeOf(&records[0]); got != want {
				t.Errorf("%s: the cause is %q, want %q", name, got, want)
			}
		}
	}
}

func TestACrashIsNotPartOfTheLineBefore(t *testing.T) {
	for _, crash := range []string{goTrace, pythonTrace, nodeTrace, `Exception in thread "main" ` + javaTrace} {
		records := read(`{"time":"2027-01-01T10:00:00Z","level":"info","msg":"up"}` + "\n" + crash)
		if len(records) != 2 || records[1].Level < result.LogError || records[1].Time != 0 || records[1].Near != records[0].Time {
			t.Errorf("%.30q gave %+v", crash, records)
		}
	}
}

func TestSplitLinesAreJoinedOnTheirOwnChannel(t *testing.T) {
	for _, text := range []string{
		"2027-01-01T10:00:00Z stdout P INFO one \n2027-01-01T10:00:00Z stderr F WARN other\n2027-01-01T10:00:01Z stdout F line\n",
		`{"log":"INFO one ","stream":"stdout","time":"2027-01-01T10:00:00Z"}
{"log":"WARN other\n","stream":"stderr","time":"2027-01-01T10:00:00Z"}
{"log":"line\n","stream":"stdout","time":"2027-01-01T10:00:01Z"}`,
	} {
		if records := read(text); len(records) != 2 || describe(records[1]) != "2027-01-01T10:00:00 info|one line" || records[1].Line != 1 {
			t.Errorf("got %+v", records)
		}
	}
}

func TestALineOfFiveMegabytesIsCutAndMarked(t *testing.T) {
	text := "INFO " + strings.Repeat("x", 5<<20) + "\nWARN next\n"
	records := read(text)
	if len(records) != 2 || !records[0].Cut || len(records[0].Message) > longestLine {
		t.Fatalf("got %d records", len(records))
	}
	if next := records[1]; next.Cut || next.Line != 2 || text[next.Offset:] != "WARN next\n" {
		t.Errorf("the next record is %+v", next)
	}
}

func TestTheInnermostCauseSurvivesAHugeTrace(t *testing.T) {
	records := read("ERROR failed\na.BException: x\n" + strings.Repeat("\tat a.B.c(B.java:1)\n", 20_000) + "Caused by: a.DeepException: y\n")
	if len(records) != 1 || !records[0].Cut || causeOf(&records[0]).Type != "a.DeepException" {
		t.Errorf("got %d records, and %q", len(records), causeOf(&records[0]))
	}
}

func FuzzStream(f *testing.F) {
	for _, seed := range []string{
		"2027-01-01T10:00:00Z ERROR failed\n" + javaTrace, pythonTrace, goTrace, "fail: A[0]\n" + dotnetTrace, mysqlLog, postgresLog, entityLog,
		`{"@t":"2027-01-01T10:00:00Z","@mt":"a {B}","B":1,"err":{"type":"E","message":"m"}}`, `a=1 level=warn msg="b \" c"`,
		`::1 - - [01/Jan/2027:10:00:00 +0000] "GET / HTTP/1.1" 502 5`, "<11>1 2027-01-01T10:00:00Z h a 7 - - m", "Jan  1 15:30:00 h a[7]: m",
		"2027-01-01T10:00:00Z stdout P a\n", "E0101 15:30:00.000000 1 a.go:7] timeout after 3s on db-1:5432", "【错误】 a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, d := read(text), NewDigest(Selection{})
		var n int
		s := NewStream(&Origin{Written: written, Zone: kolkata}, func(r *Record) {
			if n++; len(text) < longestLine && (n > len(whole) || describe(*r) != describe(whole[n-1])) {
				t.Errorf("record %d depends on how the text arrives", n)
			}
			d.Add(r)
		})
		if strings.Contains(text, "\x1b") { // the removal of colours also drops invalid bytes, chunk by chunk
			return
		}
		_, _ = s.ReadFrom(iotest.OneByteReader(strings.NewReader(text)))
		s.Close()
		a := d.Analyse()
		if out := a.Logs(100).Bounded(); out.Records != int64(len(whole)) || result.Size(out) > result.MaxJSON {
			t.Errorf("%d of %d records were counted, in %d bytes", out.Records, len(whole), result.Size(out))
		}
		for _, r := range whole {
			if a.Index().PatternOf(&r) == "" {
				t.Errorf("%s has no pattern", describe(r))
			}
		}
	})
}

func TestFormatsOfFrameworksAndCollectors(t *testing.T) {
	const at = "2027-01-01T10:00:00"
	for line, want := range map[string]string{
		`{"instant":{"epochSecond":1798797600,"nanoOfSecond":5000000},"level":"ERROR","message":"lost"}`: at + ".005 error|lost",
		`{"Timestamp":"2027-01-01T10:00:00Z","SeverityText":"ERROR","Body":"lost"}`:                      at + " error|lost",
		`{"timestamp":"2027-01-01T10:00:00Z","severity":"ERROR","jsonPayload":{"message":"lost"}}`:       at + " error|lost",
		`web-1  | {"time":"2027-01-01T10:00:00Z","level":"error","msg":"lost"}`:                          at + " error|lost",
		`[pod/web-5d/app] {"time":"2027-01-01T10:00:00Z","level":"error","msg":"lost"}`:                  at + " error|lost",
		`[2027-01-01 15:30:00] production.ERROR: lost`:                                                   at + " error|lost",
		`[GIN] 2027/01/01 - 15:30:00 | 500 | 1.2ms | 10.0.0.1 | GET      "/a"`:                           at + ` error|500 | 1.2ms | 10.0.0.1 | GET      "/a"`,
		`2027年1月1日 15:30:00 错误 连接失败`:                                                                     at + " error|连接失败",
		`error | lost`: "- error|lost",
	} {
		if got := describe(read(line)[0]); got != want {
			t.Errorf("%s\n got %q, want %q", line, got, want)
		}
	}
	records := read("web-1  | ERROR failed\nweb-1  | java.io.IOException: gone\nweb-1  |\nweb-1  | \tat a.B.c(B.java:1)\n")
	if len(records) != 1 || causeOf(&records[0]).Frame != "a.B.c(B.java:1)" {
		t.Errorf("a trace behind Compose's prefix gives %+v", records)
	}
}
