package report

import (
	"fmt"
	"strings"

	"perflab/analysis/result"
)

// WorkerTable has a row for each machine of a fleet.
func WorkerTable(workers []result.Worker) Table {
	t := Table{Head: []string{"worker", "users", "sent", "failed", "p50", "p99", "CPU", ""}, Align: "lrrrrrrl"}
	for _, w := range workers {
		var remarks []string
		if w.Lost {
			remarks = append(remarks, "lost")
		} else if w.Silent {
			remarks = append(remarks, "silent")
		}
		if w.Limit != "" {
			remarks = append(remarks, "at its limit: "+w.Limit)
		}
		t.Add(w.Name, fmt.Sprint(w.Users), result.FormatCount(w.Sent), result.FormatCount(w.Failed), millisOrDash(w.P50), millisOrDash(w.P99), fmt.Sprintf("%.0f%%", w.CPUPct), strings.Join(remarks, "; "))
	}
	return t
}
