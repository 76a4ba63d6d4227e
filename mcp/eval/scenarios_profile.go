package eval

import (
	"fmt"
	"math/rand/v2"
)

// writeProfiles plants other culprits each time, so that no answer can be known beforehand.
func writeProfiles(s *stage) error {
	leaves := []string{"parseHeaders", "encodeInvoice", "compressImage", "verifySignature", "sortResults"}
	callers := []string{"handleCheckout", "handleSearch", "handleUpload"}
	for _, names := range [][]string{leaves, callers} {
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	folded := func(regressed int) string {
		return fmt.Sprintf("main;%[1]s;%[4]s %[7]d\nmain;%[2]s;%[4]s 900\nmain;%[2]s;%[5]s %[8]d\nmain;%[3]s;%[6]s 2000\n",
			callers[0], callers[1], callers[2], leaves[0], leaves[1], leaves[2], 4000+rand.IntN(2000), regressed) //nolint:gosec // it is no secret
	}
	s.variables["hot"], s.variables["regressed"] = leaves[0], leaves[1]
	if err := s.write("before.folded", folded(300)); err != nil {
		return err
	}
	return s.write("after.folded", folded(3000))
}

func profileScenarios() []scenario {
	files, jdk := []preparation{writeProfiles}, []string{"java", "javac", "jcmd"}
	ours := holds("target", "{pid}")
	hottest := either(named("hotspots.0.function"), named("own_code.0.function"))
	load := func(file string) step {
		return call("load_snapshot", `{"path": "`+file+`"}`, holds("target", file))
	}
	view := func(arguments string, shows ...condition) step {
		return call("analyze_profile", `{"result_id": {{result_id}}, `+arguments+`}`, shows...)
	}
	attach := call("capture_profile", `{"target": "{pid}", "duration_seconds": 2}`, ours, has("hotspots"))
	withSQL := call("capture_profile", `{"target": "{pid}", "duration_seconds": 2, "sql": true}`, ours)
	startUp := func(runtime string) []route {
		return []route{{
			call("prepare_profiling", `{"runtime": "`+runtime+`"}`), call(runProgram, `{"arguments": {{prepared.arguments}}}`),
			call("check_status", `{"result_id": {{result_id}}}`, has("hotspots")),
		}}
	}
	beforeAfter := call("compare_before_after", `{"before_id": {{results.1.result_id}}, "after_id": {{results.0.result_id}}}`,
		is("profile_change.grew.0.function", "{regressed}"))
	return []scenario{{
		name: "hotspots", setup: files,
		task:   "Which function takes the most time in the profile before.folded, and what share?",
		routes: []route{{load("before.folded")}},
		facts:  []fact{named("hotspots.0.function"), figure("hotspots.0.self_pct")},
	}, {
		name: "callers", setup: files,
		task:   "In the profile before.folded, who calls {hot} most, and what share of its time comes from there?",
		routes: []route{{load("before.folded"), view(`"function": "{hot}"`, is("function.function", "{hot}"))}},
		facts:  []fact{named("callers.0.function"), figure("callers.0.pct")},
	}, {
		name: "regression", setup: files,
		task: "The profiles before.folded and after.folded are from before and after a release. Which function has regressed, and what is its share now?",
		routes: []route{
			{load("before.folded"), load("after.folded"), call("list_results", `{}`), beforeAfter},
			{load("before.folded"), beforeAfter},
		},
		facts: []fact{named("profile_change.grew.0.function"), figure("profile_change.grew.0.after")},
	}, {
		name: "hotspots-under-load",
		task: "Put {demo}/cpu-heavy under load with 1 user for 2 seconds, and tell me which function of the server burns the CPU.",
		routes: []route{
			{call("run_load_test", `{"url": "{demo}/cpu-heavy", "concurrent_users": 1, "duration_seconds": 2, "profile": true}`, has("hotspots"))},
			{call("diagnose_endpoint", "", has("hotspots"))},
		},
		also:  []string{"capture_profile"},
		facts: []fact{hottest},
	}, {
		name: "attach-pid", needs: jdk, setup: []preparation{startBookshop},
		task:   "The Java process {pid} uses a lot of CPU. Record it for 2 seconds, and tell me which method is to blame.",
		routes: []route{{attach}},
		facts:  []fact{hottest},
	}, {
		name: "attach-list", needs: jdk, setup: []preparation{startBookshop},
		task: "{jar} runs on this machine, but I do not know its pid. Record it, and no other program, for 2 seconds. Which method is hottest?",
		routes: []route{{
			call("capture_profile", `{}`, holds("jvms", "{jar}")),
			call("capture_profile", `{"target": {{jvms.#(name%"*{jar}").pid}}, "duration_seconds": 2}`, attach.shows...),
		}},
		facts: []fact{hottest},
	}, {
		name: "slow-sql", needs: jdk, setup: []preparation{startBookshop},
		task:   "Record the Java process {pid} for 2 seconds. Which SQL statement costs it the most time, and is there an N+1?",
		routes: []route{{withSQL, view(`"view": "sql"`, has("slow_sql"))}, {call("capture_profile", "", ours, has("slow_sql"))}},
		facts:  []fact{table("slow_sql.0.statement"), table("slow_sql.#(repeats>0).statement")},
	}, {
		name: "heap-leak", needs: jdk, setup: []preparation{startBookshop},
		task:   "The memory of the Java process {pid} keeps growing. You may pause it. What holds on to the memory, and how much?",
		routes: []route{{call("capture_profile", `{"target": "{pid}", "heap_dump": true}`, ours, has("leaks"))}},
		facts:  []fact{named("leaks.0.field"), either(figure("leaks.0.retained_bytes", 1e-6, 1.0/(1<<20)), figure("leaks.0.retained_pct"))},
	}, {
		name: "startup-jvm", needs: jdk, setup: []preparation{offerBookshop},
		task:   "My Java batch job exits too soon to attach to. Profile it from its start, and tell me its hottest method.",
		routes: startUp("jvm"),
		facts:  []fact{hottest},
	}, {
		name: "startup-node", needs: []string{"node"}, setup: []preparation{offerIndexer},
		task:   "My Node script indexer.js is slow, and is over in a second. Profile it from its start, and tell me its hottest function.",
		routes: startUp("node"),
		facts:  []fact{hottest},
	}}
}
