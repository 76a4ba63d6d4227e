package logs

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
)

var start = time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)

// writer logs a line so many times a minute, at random, from one minute of an hour to another. At a rate of zero it logs it once.
type writer struct {
	line        string
	rate        float64
	from, until float64
}

var noise = []writer{
	{"INFO GET /orders/7 200 5ms", 120, 0, 60},
	{"ERROR cannot push: connect ECONNREFUSED 10.0.0.9:9091", 40, 0, 60},
	{"ERROR Timeout calling recommendations after 250ms", 3, 0, 60},
	{"ERROR GET /legacy 500 1ms", 1, 0, 60},
	{"ERROR ValidationException: no currency", 30, 0, 60},
	{"ERROR Could not parse the cookie", 0.05, 0, 60},
}

func hourOf(seed uint64, writers ...writer) string {
	dice := rand.New(rand.NewPCG(seed, 1))
	var lines []string
	for _, w := range writers {
		at := w.from
		if w.from == 0 && w.rate > 0 {
			at = dice.ExpFloat64() / w.rate
		}
		for ; at < max(w.until, w.from+1e-9); at += dice.ExpFloat64() / max(w.rate, 1e-9) {
			lines = append(lines, start.Add(time.Duration(at*float64(time.Minute))).Format("2006-01-02T15:04:05.000Z ")+w.line+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// eachWindow gives the root cause of the whole hour, and of its last quarter.
func eachWindow(text string) []*result.RootCause {
	last := Selection{From: InstantOf(start.Add(45 * time.Minute)), Until: InstantOf(start.Add(time.Hour))}
	return []*result.RootCause{analyse(text, Selection{}).Logs(10).RootCause, analyse(text, last).Logs(10).RootCause}
}

func TestQuietLogsHaveNoRootCause(t *testing.T) {
	var periodic []writer
	for minute := 2.0; minute < 60; minute += 10 {
		periodic = append(periodic, writer{"ERROR nightly job: timeout on archive-1", 200, minute, minute + 0.2})
	}
	var busier []writer
	for _, w := range noise {
		busier = append(busier, writer{w.line, 9 * w.rate, 50, 60})
	}
	for name, more := range map[string][]writer{
		"steady noise": nil, "a periodic job": periodic, "ten times the traffic": busier,
		"one stray error":   {{"ERROR timeout on db-1 after 3s", 0, 50, 0}},
		"new routine lines": {{"INFO timeout is set to 30s", 50, 50, 60}, {"WARN cache is cold", 50, 50, 60}},
	} {
		for seed := range uint64(5) {
			for _, cause := range eachWindow(hourOf(seed, append(more, noise...)...) + "2066-01-01T00:00:00Z INFO from the future\n") {
				if cause != nil {
					t.Errorf("%s, seed %d: %s", name, seed, cause.Summary)
				}
			}
		}
	}
}

func TestTheCauseComesBeforeItsSymptomsAndLouderErrors(t *testing.T) {
	failures := writer{"ERROR POST /pay 500 30001ms", 60, 50.01, 60}
	for want, writers := range map[string][]writer{
		"timeout on pg-7 after 12 seconds": {{"ERROR gave up on pg-7 after 12000 ms", 20, 50, 60}, failures},
		"10.0.0.5:5432":                    {{"ERROR cannot push: connect ECONNREFUSED 10.0.0.5:5432", 10, 50, 60}, failures},
		"Memory ran out":                   {{"FATAL out of memory", 0, 50, 0}, {"ERROR connect() failed: Connection refused", 60, 50.01, 60}, failures},
		"A disk is full":                   {{"ERROR write: no space left on device", 5, 50, 60}, {"ERROR request timed out", 80, 53, 60}, failures},
		"A deadlock":                       {{"ERROR deadlock detected", 10, 50, 60}, {"ERROR Cannot render the banner", 300, 47, 60}, failures},
		"A pool was exhausted":             {{"ERROR pool exhausted, waited 5s", 30, 50, 53}},
		"rose to":                          {{"ERROR Timeout calling recommendations after 250ms", 90, 50, 60}, failures},
		"node 1 is behind":                 {{"WARN node 1 is behind", 30, 50, 60}, failures},
		"An error: “price list not found":  {{"ERROR price list not found", 30, 50, 60}, failures},
		"no record says why":               {failures},
		"Just before it came “Deployed v7": {{"INFO Deployed v7", 0, 49.9, 0}, {"ERROR NullPointerException: cart", 60, 50, 60}, failures},
	} {
		for seed := range uint64(3) {
			for _, cause := range eachWindow(hourOf(seed, append(writers, noise...)...)) {
				if got := cmp.Or(cause, &result.RootCause{}).Summary; !strings.Contains(got, want) {
					t.Errorf("seed %d: got %q, want %q", seed, got, want)
				}
			}
		}
	}
}

func TestTheOnsetMayLieBeforeTheWindow(t *testing.T) {
	cause := eachWindow(hourOf(1, append([]writer{{"ERROR deadlock detected", 10, 30, 60}}, noise...)...))[1]
	if cause == nil || !cause.Onset.Equal(start.Add(30*time.Minute)) || !strings.Contains(cause.Summary, "before the window") || cause.Evidence[0].Line == 0 {
		t.Errorf("got %+v", cause)
	}
}

func TestALogWithoutDatesGoesByItsOrder(t *testing.T) {
	text := strings.Repeat("INFO served\nERROR cannot mail: timeout\n", 300) + strings.Repeat("INFO served\nERROR too many open files\n", 50)
	out := analyse(text, Selection{}).Logs(10)
	if out.RootCause == nil || out.RootCause.Kind != "descriptors_exhausted" || !out.RootCause.Onset.IsZero() || out.Undated != 700 {
		t.Errorf("got %+v", out)
	}
	if out = analyse(text, Selection{From: InstantOf(start)}).Logs(10); out.Records != 0 || out.Undated != 700 {
		t.Errorf("in a window, %d records count and %d are undated", out.Records, out.Undated)
	}
}

func TestFacts(t *testing.T) {
	for line, want := range map[string]string{
		"[ERROR] - Pay - Database connection timeout after 30000ms on SQL-Server-01":          "timeout SQL-Server-01 30",
		"ERROR Timed out waiting 45 s for pg-primary.internal:5432 to answer order 12":        "timeout pg-primary.internal:5432 45",
		"ERROR query to orders_db exceeded its 2.5s deadline: context deadline exceeded":      "timeout orders_db 2.5",
		"ERROR Mongo-East-3 did not respond within 2 minutes":                                 "timeout Mongo-East-3 120",
		"ERROR 连接数据库 mysql-03 超时，耗时 8000毫秒":                                                   "timeout mysql-03 8",
		`{"level":"error","msg":"database timeout","host":"pg-2","duration_ms":15000}`:        "timeout pg-2 15",
		`level=error msg="query timed out" db=ledger elapsed=7s`:                              "timeout ledger 7",
		"ERROR dial tcp 10.1.2.3:6379: connect: connection refused":                           "connection_refused 10.1.2.3:6379 0",
		"ERROR getaddrinfo ENOTFOUND billing":                                                 "dns billing 0",
		"ERROR cannot connect to postgres://app:s3cret@db.internal/shop: too many clients":    "connection_limit db.internal 0",
		`ERROR connection to server at "db" (10.0.0.2), port 5432 failed: Connection refused`: "connection_refused db:5432 0",
		"ERROR call to stock:8080: deadline exceeded after 1m30s":                             "timeout stock:8080 90",
		"ERROR Timeout after 00:01:05.5, Server=tcp:sql.example.net,1433":                     "timeout sql.example.net:1433 65.5",
		"ERROR timeout at 00:10:00, Server=tcp:sql-2":                                         "timeout sql-2 0",
		"ERROR TimeoutException: Expiring 3 records for orders-0:120000 ms has passed":        "timeout orders-0 120",
		"ERROR Validation query timed out after 5000ms on db-1":                               "timeout db-1 5",
		"ERROR Host not found: db.internal:5432":                                              "dns db.internal:5432 0",
		"ERROR Connection to kafka-1:9092 could not be established":                           "unreachable kafka-1:9092 0",
		"ERROR dial tcp 10.0.0.3:5432: connect: cannot assign requested address":              "ports_exhausted 10.0.0.3:5432 0",
		"ERROR cannot execute UPDATE in a read-only transaction":                              "read_only  0",
		"ERROR java.lang.ClassNotFoundException: shop.Cart":                                   "missing_code  0",
		"ERROR Connection refused: kafka-1/10.0.0.4:9092":                                     "connection_refused 10.0.0.4:9092 0",
		"FATAL password authentication failed: host all all scram-sha-256":                    "authentication  0",
		"ERROR TLS handshake with TLSv1.3 failed on edge-2":                                   "tls edge-2 0",
		"ERROR certificate verify failed (_ssl.c:992)":                                        "tls  0",
	} {
		c := cmp.Or(analyse(line, Selection{}).Logs(1).RootCause, &result.RootCause{})
		if got := fmt.Sprint(c.Kind, " ", c.Dependency, " ", c.Duration); got != want || strings.Contains(fmt.Sprint(*c), "s3cret") {
			t.Errorf("%s\n got %q, want %q: %s", line, got, want, c.Summary)
		}
	}
}
