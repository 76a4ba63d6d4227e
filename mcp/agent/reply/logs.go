package reply

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

func (l Language) logs(r gjson.Result) []string {
	span := l.span(r.Get("until").Time().Sub(r.Get("from").Time()).Seconds())
	read := l.f("I read %[1]s log records of %[2]s, over %[3]s up to %[4]s.", "我读取了 %[2]s 截至 %[4]s 的 %[3]s内的 %[1]s 条日志。", amount(r.Get("records")), r.Get("service"), span, moment(r.Get("until")))
	if r.Get("simulated").Bool() {
		read += l.pick(" They are simulated.", "这些日志是模拟数据。")
	}
	var lines []string
	switch cause := r.Get("root_cause"); {
	case cause.IsObject():
		lines = l.rootCause(r.Get("service").Str, cause)
	case r.Get("records").Int() == 0 && r.Get("undated").Int() > 0:
		lines = []string{l.f("The lines in the log of %s have no dates, so I cannot tell which belong to that time. `perflab logs` reads it whole with --any-time.",
			"%s 的日志没有日期，因此无法判断哪些属于这段时间。`perflab logs` 加上 --any-time 可以读取全部内容。", r.Get("service"))}
	case r.Get("records").Int() == 0:
		lines = []string{l.f("%s has no log records in that time, so I cannot tell.", "%s 在这段时间内没有日志，因此无法判断。", r.Get("service"))}
	default:
		lines = []string{l.f("The logs of %s show no incident in that time.", "%s 的日志在这段时间内没有显示故障。", r.Get("service"))}
	}
	lines = append(lines, l.statements(r)...)
	if !r.Get("complete").Bool() {
		lines = append(lines, l.f("Not all of the logs could be read. %s", "日志未能全部读取。%s", strings.Join(texts(r.Get("gaps")), " ")))
	}
	return append(lines, read)
}

func (l Language) rootCause(service string, cause gjson.Result) (lines []string) {
	if !l.Chinese {
		lines = []string{l.f("The cause in %s, with %s confidence: %s", "", service, cause.Get("confidence"), cause.Get("summary"))}
	} else {
		lines = l.rootCauseInChinese(service, cause)
	}
	if upstream := cause.Get("upstream"); upstream.IsObject() {
		return append(lines, l.rootCause(cmp.Or(cause.Get("service").Str, upstream.Get("service").Str), upstream)...)
	}
	_, advice, _ := strings.Cut(chinese(cause.Get("kind").Str), "|")
	return append(lines, l.f("What to do: %s", "建议：%s", l.pick(cause.Get("advice").Str, cmp.Or(advice, cause.Get("advice").Str))))
}

func (l Language) rootCauseInChinese(service string, cause gjson.Result) []string {
	what := l.term(cause.Get("kind").Str)
	// Only the summary says what sort of thing the dependency is.
	if lead, _, _ := strings.Cut(cause.Get("summary").Str, "“"); cause.Get("kind").Str == "timeout" && strings.Contains(lead, "database") {
		what = "数据库" + what
	}
	for _, detail := range [][2]string{{"error_type", "，错误类型是 "}, {"dependency", "，涉及 "}, {"thrown_at", "，抛出位置是 "}} {
		if value := cause.Get(detail[0]).Str; value != "" {
			what += detail[1] + value
		}
	}
	if seconds := cause.Get("duration_seconds"); seconds.Exists() {
		what += "，等待了 " + seconds.String() + " 秒"
	}
	lines := []string{l.f("", "%s 的根本原因是%s（置信度：%s）。共出现 %s 次", service, what, l.term(cause.Get("confidence").Str), amount(cause.Get("count")))}
	if onset := cause.Get("onset"); onset.Exists() {
		lines[0] += "，首次出现于 " + moment(onset)
	}
	lines[0] += "。"
	if quote := cause.Get("evidence.0.message"); quote.Exists() {
		lines = append(lines, l.f("", "日志原文：“%s”", quote))
	}
	return lines
}

func (l Language) statements(r gjson.Result) (lines []string) {
	for _, s := range first(r.Get("slow_sql"), 3) {
		line := l.f("Slow SQL: %s (%s times, %s each, %s in all)", "慢 SQL：%s（%s 次，平均 %s，共 %s）", s.Get("statement"), amount(s.Get("count")), millis(s.Get("mean_ms")), millis(s.Get("total_ms")))
		if caller := s.Get("caller.function"); caller.Exists() {
			line += l.f(", from %s", "，来自 %s", caller)
		}
		if repeats := s.Get("repeats"); repeats.Exists() {
			line += l.f(", repeated %s times in a row", "，连续重复 %s 次", repeats)
		}
		lines = append(lines, line)
	}
	return lines
}

func (l Language) span(seconds float64) string {
	switch {
	case seconds >= 7200:
		return l.f("%.3g hours", "%.3g 小时", seconds/3600)
	case seconds >= 120:
		return l.f("%.3g minutes", "%.3g 分钟", seconds/60)
	}
	return l.f("%.3g seconds", "%.3g 秒", seconds)
}

func moment(r gjson.Result) string { return r.Time().UTC().Format("2006-01-02 15:04:05 UTC") }
