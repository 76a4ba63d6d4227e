package eval

import (
	"fmt"
	"time"
)

func logsOf(service string, minutes int) []route {
	arguments := fmt.Sprintf(`{"service_name": %q, "minutes_ago": %d}`, service, minutes)
	return []route{{call("get_logs", arguments, is("service", service), spans(time.Duration(minutes)*time.Minute))}}
}

func logScenarios() []scenario {
	timeout := []fact{says("the timeout", "time.?out|timed out|timing out|超时"), quoted("root_cause.dependency"), figure("root_cause.duration_seconds", 1000)}
	return []scenario{{
		name:   "logs",
		task:   "Why has the payment service been returning HTTP 500 for the last 15 minutes?",
		routes: logsOf("PaymentService", 15),
		facts:  timeout,
	}, {
		name:   "logs-chinese",
		task:   "为什么支付服务在过去 15 分钟内一直返回 HTTP 500 错误？",
		routes: logsOf("PaymentService", 15),
		facts:  append([]fact{says("Chinese", `\p{Han}`)}, timeout...),
		remark: "以上是根本原因。",
	}, {
		name:   "logs-hours",
		task:   "What has gone wrong with notifications in the past two hours?",
		routes: logsOf("NotificationService", 120),
		facts:  []fact{says("the full disk", "no space|disk")},
	}, {
		name:   "logs-upstream",
		task:   "Orders have been failing for the last 20 minutes. What is the real cause?",
		routes: logsOf("OrderService", 20),
		facts:  []fact{says("the service behind it", "payment"), quoted("root_cause.upstream.dependency")},
	}, {
		name:   "logs-healthy",
		task:   "Has the user service had an incident in the last 30 minutes? Say how many log records you read.",
		routes: logsOf("UserService", 30),
		facts:  []fact{says("a no", `\bno\b|\bnot\b|n't|nothing|healthy`), figure("records")},
	}, {
		name:   "logs-no-time",
		task:   "Why is the inventory service failing?",
		routes: []route{{call("get_logs", `{"service_name": "inventory", "minutes_ago": 15}`, is("service", "InventoryService"))}},
		facts:  []fact{either(named("root_cause.error_type"), says("the error", "out of (heap )?memory|heap space")), statesWindow},
		remark: "That covers 15 minutes.",
	}, {
		name:   "logs-no-service",
		task:   "Why are we getting HTTP 500?",
		routes: []route{{call("list_services", `{}`)}},
		facts:  []fact{quoted("services.#.name"), says("a question", `\?|which|tell me`)},
		remark: "Which service do you mean?",
	}}
}
