package logs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

func analyse(text string, selection Selection) *Analysis {
	d := NewDigest(selection)
	for _, r := range read(text) {
		d.Add(&r)
	}
	return d.Analyse()
}

func templates(text string) (all []string) {
	for _, p := range analyse(text, Selection{}).Logs(100).Patterns {
		all = append(all, fmt.Sprint(p.Count, " ", p.Template))
	}
	slices.Sort(all)
	return all
}

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"VM started\nVM paused\nVM resumed\nVM stopped\nVM started":                     "1 VM paused;1 VM resumed;1 VM stopped;2 VM started",
		"took 5 ms on db-1\ntook 1.5 s on db-1":                                         "2 took <*> on db-1",
		"session opened for user ann\nsession opened for user bo\nsession closed for 7": "1 session closed for 7;2 session opened for user <*>",
		`no table "a" here` + "\n" + `no table "b" here`:                                `2 no table "<*>" here`,
		"订单123处理失败\n订单77处理失败":                                                           "2 订单<*>处理失败",
		"GET /a/1 200 in 5ms\nGET /a/2 200 in 6ms\nGET /a/3 500 in 5ms":                 "1 GET /a/3 → 500;2 GET /a/<*> → 200",
		"ERROR failed\nA.BException: x\nERROR failed\nA.CException: y":                  "1 failed: A.BException: x;1 failed: A.CException: y",
		"login password=hunter2 ok\ncall with Bearer abc.def.ghi":                       "1 call with Bearer " + result.Mask + ";1 login password=" + result.Mask + " ok",
		`::1 - - [01/Jan/2027:10:00:00 +0000] "GET /orders/1?a=b HTTP/1.1" 200 5
::1 - - [01/Jan/2027:10:00:00 +0000] "GET /orders/2 HTTP/1.1" 200 5
::1 - - [01/Jan/2027:10:00:00 +0000] "GET /users/2 HTTP/1.1" 200 5`: "1 GET /users/2 → 200;2 GET /orders/<*> → 200",
	} {
		if got := strings.Join(templates(text), ";"); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func randomWord(dice *rand.Rand) string {
	word := []byte("zz")
	for range 6 {
		word = append(word, 'g'+byte(dice.IntN(20)))
	}
	return string(word) + "x"
}

// Whatever the number of different lines, the table stays bounded, every record is counted once, and the index agrees with the counts.
func TestEveryLineUnique(t *testing.T) {
	const lines = 30_000
	for name, c := range map[string]struct {
		form     string
		patterns int
	}{"two names": {"INFO buyer %s has ordered %s today%.0s", 2}, "nothing in common": {"INFO %s %s %s", mostShapes}} {
		dice := rand.New(rand.NewPCG(1, 2))
		var text strings.Builder
		for i := range lines {
			if fmt.Fprintf(&text, c.form+"\n", randomWord(dice), randomWord(dice), randomWord(dice)); i > lines-5 {
				text.WriteString("ERROR the disk is full\n")
			}
		}
		a := analyse(text.String(), Selection{})
		out, index, counts := a.Logs(mostShapes), a.Index(), map[string]int64{}
		for _, r := range read(text.String()) {
			counts[index.PatternOf(&r)]++
		}
		if out.Records != lines+4 || out.PatternCount > c.patterns || out.Patterns[0].Template != "the disk is full" {
			t.Errorf("%s: %d records in %d patterns, the first %+v", name, out.Records, out.PatternCount, out.Patterns[:min(len(out.Patterns), 4)])
		}
		for _, p := range out.Patterns {
			if counts[p.ID] != p.Count {
				t.Fatalf("%s: %q counts %d, and the index %d", name, p.Template, p.Count, counts[p.ID])
			}
		}
	}
}

func TestPatternsDoNotDependOnOrderOrOnLanes(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for i := range 600 {
		fmt.Fprintf(&text, "2027-01-01T10:%02d:%02dZ INFO %s %s took %d ms\n", i/60, i%60,
			[]string{"reading", "the writing of", "user"}[dice.IntN(3)], []string{"ann", "bo", "cy", "di", "77"}[dice.IntN(5)], dice.IntN(3))
	}
	summary := func(a *Analysis) (all []string) {
		for _, p := range a.Logs(100).Patterns {
			all = append(all, fmt.Sprint(p.ID, p.Count, p.First, p.Last, p.Example))
		}
		return all
	}
	want, records := summary(analyse(text.String(), Selection{})), read(text.String())
	for range 5 {
		dice.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		lanes := []*Digest{NewDigest(Selection{}), NewDigest(Selection{})}
		for _, r := range records {
			lanes[dice.IntN(2)].Add(&r)
		}
		if lanes[0].Merge(lanes[1]); !slices.Equal(summary(lanes[0].Analyse()), want) {
			t.Fatalf("got %v\nwant %v", summary(lanes[0].Analyse()), want)
		}
	}
}

const (
	postgresLog = `2027-01-01 10:00:00.000 UTC [7] LOG:  duration: 900.000 ms  statement: SELECT pg_sleep(0.9)
2027-01-01 10:00:01.000 UTC [7] LOG:  duration: 500.000 ms  statement: SELECT * FROM t
	WHERE a = 'it''s' AND b IN (1, 2, 3)
2027-01-01 10:00:02.000 UTC [7] LOG:  duration: 100.000 ms  bind <unnamed>: SELECT * FROM t WHERE a = $1 AND b IN ($2)
2027-01-01 10:00:02.000 UTC [7] DETAIL:  parameters: $1 = 'x', $2 = '5'
2027-01-01 10:00:02.000 UTC [7] LOG:  duration: 600.000 ms  execute <unnamed>: SELECT * FROM t WHERE a = $1 AND b IN ($2)
`
	mysqlLog = `# Time: 2027-01-01T10:00:00.000000Z
# User@Host: app[app] @ localhost []  Id: 8
# Query_time: 0.500000  Lock_time: 0.000001 Rows_sent: 1  Rows_examined: 9
use shop;
SET timestamp=1798797600;
SELECT * FROM t
WHERE a = 'x' AND b IN (-1,2);
# User@Host: app[app] @ localhost []  Id: 8
# Query_time: 0.700000  Lock_time: 0.000001 Rows_sent: 1  Rows_examined: 9
SET timestamp=1798797601;
SELECT * FROM t /* tagged */ WHERE a = 'y\'' AND b IN (3);
`
	entityLog = `info: Microsoft.EntityFrameworkCore.Database.Command[20101]
      Executed DbCommand (1,100ms) [Parameters=[@__a_0='?' (Size = 40)], CommandType='Text', CommandTimeout='30']
      SELECT * FROM t
      WHERE a = @__a_0 AND b IN (1, 2)
[10:00:01 INF] Executed DbCommand (100ms) [Parameters=[], CommandType='Text', CommandTimeout='30']
SELECT * FROM t
WHERE a = N'x' AND b IN (3)
`
)

func TestSlowSQL(t *testing.T) {
	for _, text := range []string{postgresLog, mysqlLog, entityLog} {
		out := analyse(text, Selection{}).Logs(10)
		if len(out.SlowSQL) == 0 || out.SlowSQL[0].Text != "SELECT * FROM t WHERE a = ? AND b IN (…)" || out.SlowSQL[0].Count != 2 || out.SlowSQL[0].TotalMS != 1200 || out.RootCause != nil {
			t.Errorf("%.30q gave %+v", text, out.SlowSQL)
		}
	}
}
