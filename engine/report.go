package engine

import (
	"os"
	"path/filepath"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine/store"
)

const maxReported = 100

// Report presents results in a format. Without references it is the latest.
func (l *Lab) Report(refs []string, format string) (report.Report, error) {
	f, err := report.FormatNamed(format)
	if err != nil {
		return report.Report{}, err
	}
	if len(refs) == 0 {
		refs = []string{store.Latest}
	}
	if len(refs) > maxReported {
		return report.Report{}, result.Invalidf("a report holds at most %d results", maxReported).WithFix("Make several reports.")
	}
	if err := l.jobs.Reap(); err != nil {
		return report.Report{}, err
	}
	records := make([]result.Record, len(refs))
	for i, ref := range refs {
		if f.HasCharts {
			records[i], err = l.store.Record(ref)
		} else {
			records[i].Result, err = l.store.Get(ref)
		}
		if err != nil {
			return report.Report{}, err
		}
	}
	return f.Render(records), nil
}

func (l *Lab) reports() string { return filepath.Join(l.store.Dir(), "reports") }

// Keep writes a file beside the store, for a caller who does not choose a path, and returns that path.
func (l *Lab) Keep(name, content string) (string, error) {
	dir := l.reports()
	path := filepath.Join(dir, filepath.Base(name))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		return "", result.Errorf(result.CodeStore, "cannot write the file: %v", err).WithFix("Check that the disk has room.")
	}
	return path, nil
}
