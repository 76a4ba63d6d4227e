package hprof

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program + " is not installed")
	}
	if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// dumpOf runs a program of testdata, and reads the dump that it takes of itself.
func dumpOf(t *testing.T, classes, flags, command string) *result.HeapDump {
	t.Helper()
	path, words := filepath.Join(t.TempDir(), "heap.hprof"), strings.Fields(command)
	run(t, "java", slices.Concat(strings.Fields(flags),
		[]string{"-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", classes, "shop." + words[0], path}, words[1:])...)
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(file, []byte("secret")) {
		t.Fatal("the dump has no secret to keep")
	}
	report, err := Read(t.Context(), bytes.NewReader(file), int64(len(file)), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkReport(t, report)
	return report
}

func TestLeaksOfARealJVMAreNamedByField(t *testing.T) {
	t.Parallel()
	classes := t.TempDir()
	run(t, "javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, "testdata/Leaks.java", "testdata/Services.java")
	for _, c := range []struct {
		command, flags string
		// want has the field of every suspect, and a part of its summary.
		want map[string]string
		// orderBytes is what the JVM's own histogram gives for one shop.Order.
		orderBytes int64
	}{
		{command: "Leaks 0 none"},
		{command: "Leaks 5000 map", flags: "-XX:+UseG1GC", orderBytes: 16,
			want: map[string]string{"shop.Cache.ENTRIES": "5,000 objects of shop.Order in one java.util.HashMap"}},
		{command: "Leaks 5000 listeners",
			want: map[string]string{"shop.EventBus.listeners": "5,000 objects of shop.Screen in one java.util.ArrayList"}},
		{command: "Leaks 5000 threadlocal", flags: "-XX:-UseCompressedOops", orderBytes: 24,
			want: map[string]string{"shop.Context.BUFFER": "over 20 threads"}},
		{command: "Leaks 5000 local shared spread", want: map[string]string{
			"a local variable in shop.Batch.collect": "5,000 objects of shop.Order",
			"shop.Index.BY_ID":                       "shares them with shop.Index.HISTORY",
			"shop.Session.history":                   "100 instances of java.util.ArrayDeque",
			"shop.Session.OPEN":                      "100 objects of shop.Session",
		}},
		{command: "Services 5000 singleton executor reminders lists", want: map[string]string{
			"shop.Services$Ledger.receipts":  "5,000 objects of shop.Services$Receipt in one java.util.TreeMap",
			"shop.Services$Mailer.pool":      "They hold shop.Services$Mail",
			"shop.Services$Mailer.reminders": "5,000 objects of shop.Services$Reminder",
			"shop.Services$Metrics.byRoute":  "50 instances of java.util.ArrayList",
		}},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			report := dumpOf(t, classes, c.flags, c.command)
			if len(report.Leaks) != len(c.want) {
				t.Errorf("want %d suspects, got %+v", len(c.want), report.Leaks)
			}
			for field, part := range c.want {
				if !slices.ContainsFunc(report.Leaks, func(l result.Leak) bool { return l.Field == field && strings.Contains(l.Summary, part) }) {
					t.Errorf("want %s with %q, got %+v", field, part, report.Leaks)
				}
			}
			orders := result.HeapClass{Class: "shop.Order", Objects: 5000, Bytes: 5000 * c.orderBytes}
			if c.orderBytes > 0 && !slices.Contains(report.Classes, orders) {
				t.Errorf("want %+v in %+v", orders, report.Classes)
			}
		})
	}
}
