package reply

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

func (l Language) result(r gjson.Result) (lines []string) {
	id, status := r.Get("result_id").Str, result.Status(r.Get("status").Str)
	switch has := func(field string) bool { return r.Get(field).Exists() }; {
	case has("prepared") && status.Active():
		return []string{
			l.f("Add these arguments to the program's command, as they are: %s", "请把这些参数原样加到程序的启动命令中：%s", strings.Join(texts(r.Get("prepared.arguments")), " ")),
			l.f("For example: %s", "例如：%s", r.Get("prepared.example")),
			l.f("Run it to its end, and then ask me to show %s.", "运行到结束后，再让我查看 %s。", id),
		}
	case status.Active():
		return []string{l.f("%s is %s, and %.0f%% done.", "%s %s，已完成 %.0f%%。", id, l.term(string(status)), 100*r.Get("progress").Float())}
	case has("error"):
		lines = []string{l.Failure([]byte(r.Raw), "")}
	case has("suggestions"):
		return l.suggestions(r)
	case has("answer") && has("sides"):
		for _, side := range r.Get("sides").Array() {
			answer := map[string]string{"yes": l.pick("Yes", "是"), "no": l.pick("No", "否")}[side.Get("answer").Str]
			lines = append(lines, l.f("%s, for %s. %s", "%s（%s）。依据：%s", cmp.Or(answer, l.pick("I cannot tell", "无法判断")), side.Get("target"), side.Get("reason")))
		}
		return lines
	case has("verdict"):
		lines = l.comparison(r)
	case has("max_rps"):
		lines = []string{l.capacity(r)}
	case has("cause"):
		lines = []string{l.f("The diagnosis of %s is: %s.", "%s 的诊断结论：%s。", cmp.Or(r.Get("target").Str, r.Get("sides.0.target").Str), l.term(r.Get("cause").Str))}
		if limit := r.Get("concurrency_limit"); limit.Exists() {
			lines[0] += l.f(" It serves %s requests at once.", "它同时只能处理 %s 个请求。", limit)
		}
	case has("sent"):
		lines = l.run(r)
	}
	if slowest := r.Get("slowest_step"); slowest.Exists() && r.Get("steps.#").Int() > 1 {
		lines = append(lines, l.f("The slowest step is %s.", "最慢的步骤是 %s。", slowest))
	}
	lines = append(lines, l.profile(r)...)
	for _, finding := range first(r.Get("findings"), 2) {
		advised := l.advised(finding.Get("cause").Str, finding.Get("summary").Str, finding.Get("advice.0").Str)
		if side := finding.Get("side").Str; side != "" {
			advised[0] = l.f("%s: ", "%s：", cmp.Or(r.Get(side+".target").Str, side)) + advised[0]
		}
		lines = append(lines, advised...)
	}
	return append(lines, l.f("This is result %s (%s).", "结果 id：%s（%s）。", id, l.term(string(status))))
}

// advised quotes the English summary in Chinese too, because its figures are in no field.
func (l Language) advised(cause, summary, advice string) []string {
	lines := []string{l.f("%[2]s", "%s。原文：%s", l.term(cause), summary)}
	if _, known, _ := strings.Cut(chinese(cause), "|"); advice != "" {
		lines = append(lines, l.f("What to do: %s", "建议：%s", l.pick(advice, cmp.Or(known, advice))))
	}
	return lines
}

func (l Language) suggestions(r gjson.Result) (lines []string) {
	for _, s := range first(r.Get("suggestions"), 3) {
		advised := l.advised(s.Get("cause").Str, s.Get("problem").Str, s.Get("advice.0").Str)
		advised[0] = s.Get("rank").String() + ". " + advised[0]
		if lines = append(lines, advised...); s.Get("expected_gain").Exists() {
			lines = append(lines, l.f("Gain to expect: %s", "预期收益：%s", s.Get("expected_gain")))
		}
	}
	if lines == nil {
		return []string{l.f("Result %s shows nothing to fix.", "结果 %s 没有显示需要修改的地方。", r.Get("result_id"))}
	}
	return lines
}

func (l Language) run(r gjson.Result) []string {
	lines := []string{l.f("%s served %s requests a second. Of %s sent, %s succeeded and %s failed.", "%s 每秒成功处理 %s 个请求。共发送 %s 个，成功 %s 个，失败 %s 个。",
		r.Get("target"), figure(r.Get("rps")), amount(r.Get("sent")), amount(r.Get("succeeded")), amount(r.Get("failed")))}
	if latency := r.Get("latency_ms"); latency.Exists() {
		lines = append(lines, l.f("Latency was %s at p50, %s at p95 and %s at p99.", "延迟：p50 %s，p95 %s，p99 %s。", millis(latency.Get("p50")), millis(latency.Get("p95")), millis(latency.Get("p99"))))
		if bounds := texts(latency.Get("lower_bound")); bounds != nil {
			lines = append(lines, l.f("Some requests never finished, so these are lower bounds: %s.", "部分请求没有完成，因此这些只是下限：%s。", l.join(bounds)))
		}
	}
	for _, gate := range r.Get("thresholds").Array() {
		outcome := l.pick("was not met", "未达标")
		if gate.Get("undecided").Bool() {
			outcome = l.pick("could not be decided", "无法判定")
		} else if gate.Get("passed").Bool() {
			outcome = l.pick("was met", "达标")
		}
		lines = append(lines, l.f("%s %s: %s", "%s %s：%s", gate.Get("threshold"), outcome, gate.Get("detail")))
	}
	return lines
}

func (l Language) dryRun(r gjson.Result) []string {
	outcome := l.pick("not every step passed", "有步骤未通过")
	if r.Get("passed").Bool() {
		outcome = l.pick("every step passed", "所有步骤都通过了")
	}
	lines := []string{l.f("In a dry run of %s, %s.", "试运行 %s：%s。", r.Get("target"), outcome)}
	for _, step := range r.Get("steps").Array() {
		name := cmp.Or(step.Get("name").Str, step.Get("request").Str)
		if problem := step.Get("problem"); problem.Exists() {
			lines = append(lines, l.f("- %s failed: %s", "- %s 失败：%s", name, problem))
		} else {
			lines = append(lines, l.f("- %s: %s in %s", "- %s：%s，用时 %s", name, step.Get("status"), millis(step.Get("latency_ms"))))
		}
	}
	return lines
}

func (l Language) comparison(r gjson.Result) []string {
	verdict := map[string][2]string{
		"faster": {"%s is faster than %s.", "%s 比 %s 更快。"}, "slower": {"%s is slower than %s.", "%s 比 %s 更慢。"}, "equivalent": {"%s is equivalent to %s.", "%s 与 %s 性能相当。"},
	}[r.Get("verdict").Str]
	name := func(side string) string {
		return withAliases(r.Get(side+".target").Str, texts(r.Get(side+".result_ids")))
	}
	lines := []string{l.f(cmp.Or(verdict[0], "The comparison of %s with %s is inconclusive."), cmp.Or(verdict[1], "%s 与 %s 的对比尚无定论。"), name("candidate"), name("baseline"))}
	if !l.Chinese {
		lines = append(lines, l.f("%s", "", r.Get("conclusion")))
	}
	for _, metric := range []struct {
		field, name string
		format      func(gjson.Result) string
	}{{"mean", l.pick("Mean latency", "平均延迟"), millis}, {"p99", "p99", millis}, {"rps", l.pick("Requests a second", "每秒请求数"), figure}} {
		if change := r.Get("metrics." + metric.field); change.Get("change_pct").Exists() {
			lines = append(lines, l.f("%s: %s against %s (%+.1f%%).", "%s：%s 对 %s（%+.1f%%）。", metric.name, metric.format(change.Get("candidate")), metric.format(change.Get("baseline")), change.Get("change_pct").Float()))
		}
	}
	return lines
}

func (l Language) capacity(r gjson.Result) string {
	if !l.Chinese {
		return l.f("%s: %s", "", r.Get("target"), r.Get("answer"))
	}
	objective := l.join(texts(r.Get("objective.slo")))
	if r.Get("max_rps").Float() == 0 {
		return l.f("", "%s 在尝试过的任何速率下都达不到 %s。", r.Get("target"), objective)
	}
	bound := "最多"
	if r.Get("at_least").Bool() {
		bound = "至少"
	}
	return l.f("", "在满足 %s 的前提下，%s 每秒%s能处理 %s 个请求（限制因素：%s）。", objective, r.Get("target"), bound, figure(r.Get("max_rps")), l.term(cmp.Or(r.Get("limited_by").Str, "unknown")))
}

func (l Language) profile(r gjson.Result) (lines []string) {
	for _, grown := range first(r.Get("profile_change.grew"), 3) {
		lines = append(lines, l.f("%s grew from %s to %s.", "%s 从 %s 增长到 %s。", grown.Get("function"), figure(grown.Get("before")), figure(grown.Get("after"))))
	}
	if r.Get("profile_change").Exists() && lines == nil {
		lines = []string{l.pick("No function grew.", "没有函数的开销增长。")}
	}
	if subject := r.Get("function"); subject.Exists() {
		lines = append(lines, l.f("%s takes %s%% with all that it calls.", "%s 连同它调用的函数共占 %s%%。", subject.Get("function"), figure(subject.Get("total_pct"))))
	}
	for _, list := range []struct{ field, lead, share string }{
		{"callers", l.pick("It is called by", "调用它的是"), "pct"}, {"callees", l.pick("It calls", "它调用了"), "pct"},
		{"hotspots", l.pick("The heaviest functions are", "开销最大的函数是"), "self_pct"}, {"own_code", l.pick("In the program's own code, with all that they call:", "程序自身的代码中（含其调用）："), "total_pct"},
	} {
		var shares []string
		for _, f := range first(r.Get(list.field), 4) {
			shares = append(shares, f.Get("function").Str+" ("+figure(f.Get(list.share))+"%)")
		}
		if shares != nil {
			lines = append(lines, l.f("%s %s.", "%s %s。", list.lead, l.join(shares)))
		}
	}
	for _, wait := range first(r.Get("waits"), 3) {
		lines = append(lines, l.f("It waited for %s %s times, %s in all.", "等待 %s 共 %s 次，合计 %s。", wait.Get("peer"), amount(wait.Get("count")), millis(wait.Get("total_ms"))))
	}
	for _, leak := range first(r.Get("leaks"), 3) {
		lines = append(lines, l.f("Likely leak: %s holds %s, %s%% of the heap, by way of %s.", "疑似泄漏：%s 持有 %s，占堆的 %s%%，引用路径：%s。",
			leak.Get("field"), result.FormatBytes(leak.Get("retained_bytes").Float()), figure(leak.Get("retained_pct")), strings.Join(texts(leak.Get("path")), " → ")))
	}
	lines = append(lines, l.statements(r)...)
	if gist := r.Get("summary").Str; gist != "" && (!l.Chinese || lines == nil) {
		lines = append([]string{l.f("%s", "分析结果（原文）：%s", gist)}, lines...)
	}
	return lines
}
