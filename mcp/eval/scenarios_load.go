package eval

// The demo's endpoints that only wait keep the load light, whatever the number of users.
const (
	shortRun  = `{"url": "{demo}/slow-task-delay?ms=40", "duration_seconds": 1, "concurrent_users": 5}`
	comparing = `{"baseline_url": "{demo}/database-simulation", "candidate_url": "{demo}/optimized-version", "duration_seconds": 3, "concurrent_users": 20}`
	starved   = "{demo}/slow-thread-sleep?ms=20"
	diagnosis = `{"url": "` + starved + `", "duration_seconds": 6}`
	patient   = `{"url": "{demo}/fast", "rate": 20, "duration_seconds": 5}`
)

// storedRun keeps its id as the variable of its name.
func storedRun(name, delay string) preparation {
	return use(name, "run_load_test", `{"url": "{demo}/slow-task-delay?ms=`+delay+`", "requests": 40, "name": "`+name+`"}`)
}

func loadScenarios() []scenario {
	completed := is("status", "completed")
	twoRuns := []preparation{storedRun("monday", "20"), storedRun("tuesday", "60")}
	verdict := []fact{meant("verdict"), either(figure("metrics.@values.#.change_pct"), millis("metrics.@values.#.candidate"))}
	diagnose := call("diagnose_endpoint", diagnosis, completed, holds("target", starved))
	return []scenario{{
		name:   "load",
		task:   "Load-test {demo}/slow-task-delay?ms=40 with 5 users for 1 second. What are its throughput and its p99?",
		routes: []route{{call("run_load_test", shortRun, completed, holds("target", "ms=40"), is("load.concurrent_users", "5"), is("load.duration_seconds", "1"))}},
		facts:  []fact{figure("rps"), millis("latency_ms.p99")},
	}, {
		name: "load-rate",
		task: "Send 50 requests a second to {demo}/slow-task-delay?ms=120 for 1 second. Does its p95 stay under 100 ms, and what is it?",
		routes: []route{{call("run_load_test", `{"url": "{demo}/slow-task-delay?ms=120", "rate": 50, "duration_seconds": 1, "thresholds": ["p95<100ms"]}`,
			completed, is("load.rate", "50"))}},
		facts: []fact{millis("latency_ms.p95"), says("a no", `\bno\b|\bnot\b|n't|\bfails?\b|threshold failed|above|exceed|over (the|100)`)},
	}, {
		name: "load-post",
		task: `POST {"sku": "A7"} to {demo}/slow-task-delay?ms=10 exactly 30 times. How many succeed, and what is the median latency?`,
		routes: []route{{call("run_load_test", `{"url": "{demo}/slow-task-delay?ms=10", "body": "{\"sku\": \"A7\"}", "requests": 30}`,
			is("request.method", "POST"), holds("request.body", "A7"), is("sent", "30"))}},
		facts: []fact{figure("succeeded"), millis("latency_ms.p50")},
	}, {
		name:  "wait",
		setup: []preparation{meanwhile("test", "run_load_test", patient)},
		task:  "I have just started a test of {demo}/fast. When it is over, tell me its p99.",
		routes: []route{
			{call("check_status", `{"result_id": "latest"}`, completed, is("result_id", "{test}"))},
			{call("list_results", "", is("results.0.status", "completed"))},
		},
		facts: []fact{either(millis("latency_ms.p99"), millis("results.0.p99_ms"))},
	}, {
		name:   "stop",
		setup:  []preparation{meanwhile("test", "run_load_test", `{"url": "{demo}/fast", "rate": 20, "duration_seconds": 600}`)},
		task:   "Stop the test that is running, and tell me its id and how many requests it had sent.",
		routes: []route{{call("stop_test", `{"result_id": "latest"}`, is("status", "stopped"), is("result_id", "{test}"))}},
		facts:  []fact{quoted("result_id"), figure("sent")},
	}, {
		name:   "compare",
		task:   "Compare {demo}/database-simulation with {demo}/optimized-version using 3 seconds and 20 concurrent users. Is the second better, and by how much?",
		routes: []route{{call("compare_endpoints", comparing, completed, holds("request.url", "database"), holds("candidate_request.url", "optimized"), is("load.concurrent_users", "20"))}},
		facts:  verdict,
	}, {
		name: "compare-stored", setup: twoRuns,
		task:   "How does the stored run named tuesday compare with the earlier one named monday? Give the verdict and the size of the change.",
		routes: []route{{call("compare_before_after", `{"before_id": "monday", "after_id": "tuesday"}`, holds("baseline", "{monday}"), holds("candidate", "{tuesday}"))}},
		facts:  verdict,
	}, {
		name: "rerun", setup: twoRuns[:1],
		task:   "I have changed the server since the test named monday. Repeat that test, and give me the verdict and the size of the change.",
		routes: []route{{call("rerun_test", `{"result_id": "monday"}`, has("verdict"))}},
		also:   []string{"compare_endpoints"},
		facts:  verdict,
	}, {
		name:   "diagnose",
		task:   "Why is " + starved + " slow under load? Spend about 6 seconds on finding out.",
		routes: []route{{diagnose}},
		also:   []string{"run_load_test"},
		facts:  []fact{meant("cause"), whereGiven("concurrency_limit", figure("concurrency_limit"))},
	}, {
		name: "starvation",
		task: "Do requests to " + starved + " queue for a pool of workers, and if so how large is it? Measure for about 6 seconds.",
		routes: []route{
			{diagnose, call("detect_threadpool_starvation", `{"result_id": {{result_id}}}`), call("analyze_results", `{"result_id": {{result_id}}}`)},
			{diagnose},
		},
		also:  []string{"run_load_test"},
		facts: []fact{meant("cause"), whereGiven("concurrency_limit", figure("concurrency_limit"))},
	}, {
		name: "capacity",
		task: "How many requests a second can {demo}/slow-thread-sleep?ms=40 take with a p99 under 200 ms? Search for at most 15 seconds, and no higher than 200 a second.",
		routes: []route{{call("find_capacity", `{"url": "{demo}/slow-thread-sleep?ms=40", "slo": "p99<200ms", "max_rate": 200, "duration_seconds": 15}`,
			completed, holds("objective", "200"))}},
		facts: []fact{figure("max_rps")},
	}, {
		name: "report", setup: append([]preparation{storedRun("sunday", "10")}, twoRuns...),
		task: "Generate a report for the last two runs, and tell me where its file is.",
		routes: []route{{
			call("list_results", `{"limit": 2}`), call("generate_report", `{"result_ids": {{results.#.result_id}}}`, coversTwoRuns()...),
		}, {
			call("generate_report", "", coversTwoRuns()...),
		}},
		facts: []fact{quoted("path")},
	}}
}

func coversTwoRuns() []condition {
	return []condition{holds("result_ids", "{monday}"), holds("result_ids", "{tuesday}"), is("result_ids.#", "2")}
}
