package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

var listServices = tool[struct{}]{
	name: "list_services", title: "List the services that have logs", effect: readsResults,
	description: "Use it to list the services that have logs. Not needed if you have a name. Next: get_logs.",
	run: func(c *call, _ struct{}) (answer, error) {
		list, err := c.lab.Services(c.caller())
		for total := len(list.Services); result.Size(list) > result.MaxJSON; {
			list.Services = list.Services[:len(list.Services)-1]
			list.NextStep = fmt.Sprintf("These are %d of %d. Call get_logs with the name that you expect: a wrong one gets the nearest.", len(list.Services), total)
		}
		list.NextStep = respell(list.NextStep)
		return answerOf(report.ServicesText(list), list), err
	},
}

type logsArgs struct {
	Service   string   `json:"service_name" also:"service name file path" about:"The service, as the person named it, or a log file in the project."`
	Minutes   *minutes `json:"minutes_ago" example:"15" also:"minutes last_minutes window_minutes" about:"How many minutes back to read, such as 15. Required unless start or result_id is given."`
	Start     string   `json:"start" also:"from start_time" about:"Or the window's start, in RFC 3339."`
	End       string   `json:"end" also:"until to end_time" about:"Its end. Default now."`
	ResultID  string   `json:"result_id" about:"Or a test whose time span to read."`
	AnyTime   bool     `json:"any_time" option:"true" about:"Read its files whole."`
	Level     string   `json:"level" also:"min_level" enum:"trace debug info warn error fatal" about:"Only this level and above. Leave out to find a cause."`
	Text      string   `json:"text" also:"search query contains" about:"Only records with this text."`
	PatternID string   `json:"pattern_id" also:"pattern" about:"Page through this pattern's records."`
	Offset    int      `json:"offset" about:"Records to skip."`
}

var getLogs = tool[logsArgs]{
	name: "get_logs", title: "Find the root cause in a service's logs", effect: readsLogs,
	description: "Use it to find out WHY a service fails or returns errors such as HTTP 500. It reads all its logs in a time window, and gives the root cause, " +
		"patterns and slow SQL. Do not load-test for this. Answer from root_cause; null means no incident.",
	run: func(c *call, args logsArgs) (answer, error) {
		req := engine.LogsRequest{
			Service: args.Service, From: args.Start, Until: args.End, ResultID: args.ResultID, AnyTime: args.AnyTime,
			Level: args.Level, Text: args.Text, PatternID: args.PatternID, Offset: args.Offset,
		}
		if args.Minutes != nil {
			req.Since = new(result.Seconds(60 * *args.Minutes))
		}
		ctx, cancel := context.WithDeadline(c.ctx, c.started.Add(defaultPatience-2*time.Second))
		defer cancel()
		logs, err := c.lab.Logs(ctx, c.caller(), req)
		if err != nil {
			return answer{}, err
		}
		words := vocabulary
		words.Records = func(l result.Logs, patternID string, offset int) string {
			window := fmt.Sprintf("start=%q, end=%q", l.From.Format(time.RFC3339Nano), l.Until.Format(time.RFC3339Nano))
			if l.From.IsZero() {
				window = "any_time=true"
			}
			text := fmt.Sprintf("get_logs(service_name=%q, %s, pattern_id=%q, offset=%d", cmp.Or(l.Service, result.Clip(args.Service, 200)), window, patternID, offset)
			if args.Level != "" { // the filters decide which patterns there are
				text += fmt.Sprintf(", level=%q", args.Level)
			}
			if args.Text != "" {
				text += fmt.Sprintf(", text=%q", result.Clip(args.Text, 100))
			}
			return text + ")"
		}
		logs.Notes, logs.NextStep = append(c.repairs, logs.Notes...), report.NextStepOfLogs(logs, args.PatternID != "", args.Offset, words)
		return answerOf(report.LogsText(logs), logs), nil
	},
}
