package diagnose_test

import (
	"compress/gzip"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"perflab/analysis/baseline"
	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

// The recordings are diagnoses of real servers, made by engine/faultbed with -keep. Each is named CAUSE.POOL.CASE.json.gz.
var recordings = flag.String("recordings", "testdata", "folder of recorded diagnoses")

func read(t *testing.T, pattern string) result.Record {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(*recordings, pattern))
	if len(paths) != 1 {
		t.Fatalf("%d recordings match %s", len(paths), pattern)
	}
	file, err := os.Open(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := io.ReadAll(unpacked)
	record, err := baseline.Decode(paths[0], content)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func recorded(t *testing.T, name string) result.Record {
	t.Helper()
	return read(t, "*."+name+".json.gz")
}

func describe(a diagnose.Analysis) (text string) {
	for _, f := range a.Findings {
		text += "\n" + string(f.Cause) + " (" + string(f.Severity) + "): " + f.Summary + " " + strings.Join(f.Evidence, "; ")
	}
	return text
}

func TestEachRecordingGetsItsPlantedCause(t *testing.T) {
	entries, err := os.ReadDir(*recordings)
	if err != nil || len(entries) == 0 {
		t.Fatal("there are no recordings: ", err)
	}
	for _, entry := range entries {
		parts := strings.Split(entry.Name(), ".")
		t.Run(parts[2], func(t *testing.T) {
			a := diagnose.Analyse(read(t, entry.Name()), "")
			if t.Log(describe(a)); string(a.Cause) != parts[0] {
				t.Errorf("the cause is %s, want %s", a.Cause, parts[0])
			}
			if pool, _ := strconv.ParseFloat(parts[1], 64); pool > 0 && math.Abs(float64(a.ConcurrencyLimit)/pool-1) > 0.2 {
				t.Errorf("the limit is %d, want %g", a.ConcurrencyLimit, pool)
			}
			for _, f := range a.Findings {
				if len(f.Evidence) == 0 || len(f.Advice) == 0 || strings.Contains(describe(a)+f.Gain, "NaN") {
					t.Errorf("the finding %+v is incomplete", f)
				}
			}
		})
	}
}

// blind takes away all that was seen of the server, as for one on another machine.
func blind(record result.Record, server *result.Server) result.Record {
	record.Result.Server = server
	for i := range record.Segments {
		record.Segments[i].Usage, record.Segments[i].Effort = result.Usage{Watched: record.Segments[i].Usage.Watched}, result.Effort{}
	}
	return record
}

func TestWithoutTheServersEvidenceItSaysWhatRemainsPossible(t *testing.T) {
	for _, server := range []*result.Server{nil, {Name: "docker-proxy", Forwarder: "docker-proxy", Cores: 2}} {
		a := diagnose.Analyse(blind(recorded(t, "jvm-cpu"), server), "")
		if f := a.Findings[0]; f.Confidence == result.High || !strings.Contains(describe(a), "cpu_saturation or gc_pressure on 2 cores remain possible") || len(a.Notes) == 0 {
			t.Errorf("with %s confidence:%s", f.Confidence, describe(a))
		}
		for _, detector := range []diagnose.Detector{diagnose.Starvation, diagnose.MemoryPressure} {
			if d := detector(a); d.Answer != diagnose.CannotTell || !d.NeedsServer {
				t.Errorf("%s: %s", d.Answer, d.Reason)
			}
		}
		for _, name := range []string{"node-instant", "jvm-instant", "aspnet-instant", "demo-fast", "python-wait-10ms"} {
			if a := diagnose.Analyse(blind(recorded(t, name), server), ""); a.Cause != result.CauseHealthy {
				t.Errorf("%s:%s", name, describe(a))
			}
		}
	}
}

func TestAnObjectiveSaysWhatSlowMeans(t *testing.T) {
	for _, c := range []struct {
		name      string
		objective result.Objective
		want      result.Cause
	}{
		{"demo-slow-task-delay", result.Objective{SLO: []string{"p99<1s"}}, result.CauseHealthy},
		{"demo-optimized-version", result.Objective{SLO: []string{"p99<30ms"}}, result.CauseFixedDelay},
		{"python-wait-10ms", result.Objective{SLO: []string{"p99<20ms"}}, result.CauseCPU},
		{"node-leak", result.Objective{SLO: []string{"p99<1s"}}, result.CauseMemoryGrowth},
		{"demo-optimized-version", result.Objective{Usual: &result.Usual{P50: 20, P99: 25}}, result.CauseFixedDelay},
		{"demo-database-simulation", result.Objective{Usual: &result.Usual{P50: 250, P99: 260, RPS: 1000}}, result.CauseHealthy},
		{"go-pool-3", result.Objective{Usual: &result.Usual{P50: 1.2, P99: 2, RPS: 12_000}}, result.CauseConcurrencyLimit},
	} {
		record := recorded(t, c.name)
		record.Result.Objective = &c.objective
		if a := diagnose.Analyse(record, ""); a.Cause != c.want {
			t.Errorf("%s against %+v is not %s:%s", c.name, c.objective, c.want, describe(a))
		}
	}
}

func TestDetectors(t *testing.T) {
	const yes, no = diagnose.Yes, diagnose.No
	for name, want := range map[string][3]diagnose.Answer{
		"jvm-pool-40": {yes, no, yes}, "python-cpu": {no, no, yes}, "node-gc": {no, yes, yes},
		"jvm-leak": {no, yes, no}, "node-slow-tail": {no, no, yes}, "jvm-instant": {no, no, no},
	} {
		a := diagnose.Analyse(recorded(t, name), "")
		for i, detector := range []diagnose.Detector{diagnose.Starvation, diagnose.MemoryPressure, diagnose.SlowResponses(nil)} {
			if d := detector(a); d.Answer != want[i] {
				t.Errorf("detector %d on %s says %s: %s", i, name, d.Answer, d.Reason)
			}
		}
	}
}

func TestADiagnosisThatWasCutShortIsNeverHealthy(t *testing.T) {
	record := recorded(t, "go-pauses")
	for n := range len(record.Segments) - 1 {
		part := result.Record{Result: record.Result, Segments: record.Segments[:n]}
		if a := diagnose.Analyse(part, ""); a.Cause != result.CauseUnknown {
			t.Errorf("after %d steps:%s", n, describe(a))
		}
	}
}
