// Package reply puts the structured results of tools into plain English or Chinese.
// It goes by the fields of a result, not by the tool that gave it.
package reply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// Language is the one to answer in.
type Language struct{ Chinese bool }

// f formats the sentence of the language. Values lose their line breaks, so that quoted text cannot pose as a line of the answer.
func (l Language) f(english, chinese string, values ...any) string {
	if l.Chinese {
		english = chinese
	}
	return report.Safe(fmt.Sprintf(english, values...))
}

// pick is f for words without values.
func (l Language) pick(english, chinese string) string {
	if l.Chinese {
		return chinese
	}
	return english
}

func (l Language) join(items []string) string { return strings.Join(items, l.pick(", ", "、")) }

// Describe words a result. One of a form that it does not know is given in the tool's own text.
func (l Language) Describe(structured []byte, text string) string {
	r := gjson.ParseBytes(structured)
	var lines []string
	switch has := func(field string) bool { return r.Get(field).Exists() }; {
	case has("patterns"):
		lines = l.logs(r)
	case has("services"):
		var names []string
		for _, service := range r.Get("services").Array() {
			names = append(names, withAliases(service.Get("name").Str, texts(service.Get("aliases"))))
		}
		lines = []string{l.serviceList(names)}
	case has("jvms"):
		lines = l.processes(r)
	case has("results"):
		lines = l.results(r)
	case has("result_ids") && has("path"):
		lines = []string{l.f("I wrote the report on %s to %s", "已生成 %s 的报告：%s", l.join(texts(r.Get("result_ids"))), r.Get("path").Str), strings.TrimSpace(r.Get("content").Str)}
	case has("passed") && has("steps"):
		lines = l.dryRun(r)
	case has("result_id"):
		lines = l.result(r)
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), strings.TrimSpace(text))
}

// Failure words a failed call, or a result that failed.
func (l Language) Failure(structured []byte, text string) string {
	problem := gjson.ParseBytes(structured)
	if problem.Get("error").IsObject() {
		problem = problem.Get("error")
	}
	lead := map[result.Code]string{
		result.CodeInvalid: "参数有误", result.CodeNotFound: "没有找到", result.CodeForbidden: "没有权限", result.CodeUnreachable: "无法连接目标", result.CodeSource: "无法读取日志来源",
	}[result.Code(problem.Get("code").Str)]
	if mistakes := problem.Get("mistakes").Array(); len(mistakes) > 1 {
		lines := []string{l.f("I could not do that: the plan has %d mistakes.", "未能完成：计划中有 %d 处错误。", len(mistakes))}
		for _, m := range mistakes {
			lines = append(lines, l.f("- Line %s: %s. %s", "- 第 %s 行：%s。%s", m.Get("line"), m.Get("message"), m.Get("fix")))
		}
		return strings.Join(lines, "\n")
	}
	return strings.TrimSpace(l.f("I could not do that: %[2]s. %[3]s", "未能完成（%s）：%s。%s", cmp.Or(lead, "出错"), strings.TrimSuffix(cmp.Or(problem.Get("message").Str, text), "."), problem.Get("fix").Str))
}

func (l Language) processes(r gjson.Result) []string {
	lines := []string{l.pick("These JVMs are running:", "正在运行的 JVM：")}
	for _, jvm := range r.Get("jvms").Array() {
		lines = append(lines, l.f("- %s %s", "- %s %s", jvm.Get("pid"), jvm.Get("name")))
	}
	if len(lines) == 1 {
		return []string{l.pick("I found no running JVM.", "没有找到正在运行的 JVM。")}
	}
	return lines
}

func (l Language) results(r gjson.Result) []string {
	lines := []string{l.f("Stored results: %d.", "共有 %d 个结果。", r.Get("total").Int())}
	for _, row := range r.Get("results").Array() {
		lines = append(lines, l.f("- %s: %s of %s, %s", "- %s：%s，%s，%s", withAliases(row.Get("result_id").Str, texts(row.Get("name"))),
			l.term(row.Get("kind").Str), row.Get("target"), l.term(row.Get("status").Str)))
	}
	return lines
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

func first(list gjson.Result, most int) []gjson.Result {
	all := list.Array()
	return all[:min(len(all), most)]
}

func withAliases(name string, aliases []string) string {
	if len(aliases) == 0 {
		return name
	}
	return name + " (" + strings.Join(aliases, ", ") + ")"
}

func figure(r gjson.Result) string { return result.FormatNumber(r.Float()) }
func millis(r gjson.Result) string { return result.FormatMillis(r.Float()) }
func amount(r gjson.Result) string { return result.FormatCount(r.Int()) }
