package reply

import "perflab/analysis/result"

// NotUnderstood says so, and what would be.
func (l Language) NotUnderstood() string {
	return l.pick(`I did not understand the question, so I did nothing. I understand questions such as "Why is SERVICE failing?", "How fast is URL?", `+
		`"Compare URL with URL" and "What is hot in FILE?". For free wording, use --model.`,
		"我没有理解这个问题，所以什么也没做。可以这样问：“某服务为什么报错？”“压测 URL”“对比 URL 和 URL”“FILE 里的热点函数是什么？”。想自由提问，请使用 --model。")
}

// WhatOf asks what is wanted of a URL, in words that the parser knows.
func (l Language) WhatOf(url string) string {
	return l.f("What shall I do with %s: measure it, diagnose it or profile it?", "要对 %s 做什么：压测、诊断还是剖析？", url)
}

// NothingDone is for a question that seems to forbid what it names.
func (l Language) NothingDone() string {
	return l.pick("I am not sure that you want this done, so I did nothing. If you do, say it as a plain request.", "我不确定你是否要执行这个操作，所以什么也没做。如果需要，请直接说明要做什么。")
}

// Unplaced is for a part of the question that may change the load, and that fits no argument.
func (l Language) Unplaced(part, tool string) string {
	return l.f("I did not understand how “%s” applies to %s, so I started nothing. Give one value of each, with its unit, such as “20 users for 30 seconds”, or leave it out.",
		"我没有理解“%s”如何用于 %s，所以没有启动任何测试。每项请只给一个带单位的值，例如“20 个并发，30 秒”，或者去掉它。", part, tool)
}

// DefaultWindow states the time range that was assumed.
func (l Language) DefaultWindow(minutes float64) string {
	return l.f("I found no time range in the question, so I used the default: the last %g minutes.", "问题中没有时间范围，因此使用默认值：最近 %g 分钟。", minutes)
}

// NoSuchService leads up to WhichService.
func (l Language) NoSuchService(name string) string {
	return l.f("I know no service called %s. ", "没有名为“%s”的服务。", name)
}

// WhichService asks for one of the list.
func (l Language) WhichService(services []result.Service) string {
	var names []string
	for _, service := range services {
		names = append(names, withAliases(service.Name, service.Aliases))
	}
	return l.pick("Which service do you mean? ", "你指的是哪个服务？") + l.serviceList(names)
}

func (l Language) serviceList(names []string) string {
	if len(names) == 0 {
		return l.pick("No service has logs yet: name them under services in perflab.yaml, or try --demo.", "还没有配置任何服务的日志：请在 perflab.yaml 的 services 中添加，或试试 --demo。")
	}
	return l.f("These services have logs: %s.", "有日志的服务：%s。", l.join(names))
}

// WhichURL asks for one, or for the server of the paths.
func (l Language) WhichURL(paths []string) string {
	if len(paths) > 0 {
		return l.f("Which server is %s on? Give its address, such as http://localhost:8080.", "%s 在哪台服务器上？请给出地址，例如 http://localhost:8080。", l.join(paths))
	}
	return l.pick("Which URL do you mean? Give it in full, such as http://localhost:8080/path. A comparison takes two.", "你指的是哪个 URL？请给出完整地址，例如 http://localhost:8080/path。对比需要两个。")
}

// WhichObjective asks what is fast enough.
func (l Language) WhichObjective() string {
	return l.pick("What counts as fast enough? Give an objective, such as p99<200ms.", "多快才算达标？请给出目标，例如 p99<200ms。")
}

// WhichValue asks for any other argument.
func (l Language) WhichValue(name string, choices []string) string {
	return l.f("Which %s do you mean?", "请给出 %s。", withAliases(name, choices))
}

// WhichProcess follows a list of them.
func (l Language) WhichProcess() string {
	return l.pick("Which process do you mean? Give its pid.", "你指的是哪个进程？请给出 pid。")
}

// WhichResult asks for n stored results.
func (l Language) WhichResult(n int) string {
	if n > 1 {
		return l.pick("Which two do you mean? Give two URLs, two ids from `perflab list`, or say “the last two runs”.", "你指的是哪两个？请给出两个 URL、`perflab list` 中的两个 id，或者说“最近两次测试”。")
	}
	return l.pick("Which result do you mean? Give its id from `perflab list`.", "你指的是哪个结果？请给出 `perflab list` 中的 id。")
}

// TooFewResults says that there is nothing to work on.
func (l Language) TooFewResults(found, wanted int, running bool) string {
	if running {
		return l.pick("No test is running.", "没有正在运行的测试。")
	}
	return l.f("I found %d of the %d finished results that this needs. Run a test first.", "只找到 %d 个已完成的结果，而这需要 %d 个。请先运行测试。", found, wanted)
}
