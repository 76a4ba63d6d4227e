package jfr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

func queryLines(r *result.Recording) (lines []string) {
	for _, q := range r.Queries {
		lines = append(lines, fmt.Sprintf("%s: %d× %v ms, at most %v, in %s", q.Text, q.Count, q.TotalMS, q.MaxMS, place(q.Caller)))
	}
	return lines
}

func repeatLines(r *result.Recording) (lines []string) {
	for _, q := range r.Queries {
		if q.Repeats > 0 {
			lines = append(lines, fmt.Sprintf("%s %d× after %s", q.Text, q.Repeats, q.After))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestStatementsAddUpWithoutTheirLiteralsAndWithTheirRows(t *testing.T) {
	const calls = "shop.Users.find:5 org.hibernate.Loader.load perflab.Hooks.executeQuery"
	var w writer
	w.event(agentExecution, 2*ms, calls, "SELECT a FROM u WHERE name = 'secret'")
	w.event(agentExecution, 3*ms, calls, []byte{textPooled}, w.constant("java.lang.String", "SELECT a FROM u WHERE name = 'cut sec"))
	w.event(agentExecution, ms, calls, "SELECT b FROM lazy")
	w.event(agentFetch, 0, "", "SELECT b FROM lazy", int64(40*ms), int64(41*ms))
	w.event("orm.Query", 99*ms, calls, w.constant("java.lang.String", "SELECT b FROM lazy"))
	checkLines(t, queryLines(read(t, w.chunk())),
		"SELECT b FROM lazy: 1× 41 ms, at most 41, in shop.Users.find:5",
		"SELECT a FROM u WHERE name = ?: 2× 5 ms, at most 3, in shop.Users.find:5")
}

func TestAnotherToolsEventsGiveStatements(t *testing.T) {
	var w writer
	w.event("orm.Query", 2*ms, "", w.constant("java.lang.String", "/* by id */ select a from u where id = 7"))
	w.event("orm.Query", 9*ms, "", w.constant("java.lang.String", "token=secret&select=a b"))
	checkLines(t, queryLines(read(t, w.chunk())), "select a from u where id = ?: 1× 2 ms, at most 2, in nowhere")
}

// run executes a statement for each letter of a script. A capital is an update.
func (w *writer) run(calls, script string) {
	for _, letter := range script {
		verb := "SELECT"
		if letter < 'a' {
			verb = "UPDATE"
		}
		w.event(agentExecution, ms, calls, fmt.Sprintf("%s %c", verb, letter))
	}
}

func TestNPlusOne(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"a query for each row":           {"abbbbbabbbbbbbabbbbbb", []string{"SELECT b 6× after SELECT a"}},
		"two statements for each row":    {"abCbCbCbCbC", []string{"SELECT b 5× after SELECT a", "UPDATE C 5× after SELECT a"}},
		"too few rows":                   {"abbbbabbbb", nil},
		"one statement all the time":     {"bbbbbbbbbb", nil},
		"a loop that follows no query":   {"Abbbbbb", nil},
		"statements that take turns":     {strings.Repeat("ab", 20), nil},
		"a run that comes up by chance":  {"abbbbbacadaeaf", nil},
		"a run that is lost in the rest": {"abbbbb" + strings.Repeat("bCbD", 20), nil},
	} {
		t.Run(name, func(t *testing.T) {
			var w writer
			w.run("shop.Orders.list", c.script)
			checkLines(t, repeatLines(read(t, w.chunk())), c.want...)
		})
	}
}

func TestARunIsFollowedByThreadAndAcrossChunks(t *testing.T) {
	var first, second writer
	for w, script := range map[*writer]string{&first: "abbb", &second: "bbb"} {
		for _, letter := range script {
			w.thread = 1
			w.run("shop.Orders.list", string(letter))
			w.thread = 2
			w.run("shop.Stock.count", "z")
		}
	}
	checkLines(t, repeatLines(read(t, first.chunk(), second.chunk())), "SELECT b 6× after SELECT a")
}

func TestRequestsThatShareAThreadAreNoNPlusOne(t *testing.T) {
	var w writer
	w.run("org.apache.Server.serve shop.Orders.list", "a")
	w.run("org.apache.Server.serve shop.Users.find", "bbbbbb")
	checkLines(t, repeatLines(read(t, w.chunk())))
}
