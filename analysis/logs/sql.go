package logs

import (
	"strconv"
	"strings"
)

// query is the statement that a record reports on.
type query struct {
	sql string
	ms  float64
	// executions is zero for the steps that prepare one.
	executions int64
}

func isCommandLog(message string) bool {
	return hasAnyPrefix(message, "Executed DbCommand (", "Failed executing DbCommand (")
}

// queryOf reads PostgreSQL's log of durations, and Entity Framework's of commands. MySQL's is worded like the first by then.
func queryOf(r *Record) (q query, ok bool) {
	if rest, found := strings.CutPrefix(r.Message, "duration: "); found {
		number, rest, _ := strings.Cut(rest, " ms  ")
		step, sql, found := strings.Cut(rest, ":")
		if !found || step == "plan" {
			return q, false
		}
		if !hasAnyPrefix(step, "parse", "bind") {
			q.executions = 1
		}
		// The parameters follow under DETAIL.
		more, _, _ := strings.Cut("\n"+r.Detail, "\nDETAIL:  ")
		return q.with(sql+more, number)
	}
	if !isCommandLog(r.Message) {
		return q, false
	}
	_, rest, _ := strings.Cut(r.Message, "(")
	number, rest, _ := strings.Cut(rest, "ms)")
	_, rest, _ = strings.Cut(rest+"\n"+r.Detail, "CommandTimeout=")
	_, sql, _ := strings.Cut(rest, "]")
	q.executions = 1
	// It is whole milliseconds, grouped as the program's culture has it.
	return q.with(strings.Trim(sql, "\" \n"), strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, number))
}

func (q query) with(sql, ms string) (query, bool) {
	var err error
	q.ms, err = strconv.ParseFloat(ms, 64)
	q.sql = sql
	return q, err == nil && q.ms >= 0 && q.ms < 1e12 && strings.TrimSpace(sql) != ""
}
