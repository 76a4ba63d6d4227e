package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perflab/analysis/result"
)

// PruneRequest asks to remove what is older than Age. Results with a name and baselines stay, unless All is set.
type PruneRequest struct {
	Age         *result.Seconds
	All, DryRun bool
}

// Prune removes old results and the reports that were kept for agents, and returns the ids of those results.
func (l *Lab) Prune(ctx context.Context, req PruneRequest) ([]string, error) {
	const oldest = 100 * 365 * 24 * 3600
	if req.Age == nil || !(*req.Age >= 0 && *req.Age <= oldest) {
		return nil, result.Invalidf("it is not said how old a result has to be").WithFix("Give --older-than a time such as 30d or 12h.")
	}
	before := time.Now().Add(-req.Age.Duration())
	if err := l.jobs.Reap(); err != nil {
		return nil, err
	}
	if req.DryRun {
		return l.store.Prunable(before, req.All)
	}
	// Files go first, since on a full disk the store needs room to remove anything.
	l.sweepRecordings()
	reports, _ := os.ReadDir(l.reports()) // there may be none
	for _, entry := range reports {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.Remove(filepath.Join(l.reports(), entry.Name())) // it only takes room
		}
	}
	ids, err := l.store.Prune(ctx, before, req.All)
	l.removeFolders(ids)
	return ids, err
}

func (l *Lab) removeFolders(ids []string) {
	for _, id := range ids {
		_ = os.RemoveAll(filepath.Join(l.recordings(), id)) // only one that waited for a program has a folder
	}
}

// sweepRecordings removes what killed processes have left of a JVM. A heap dump is large, and holds the program's secrets.
func (l *Lab) sweepRecordings() {
	entries, _ := os.ReadDir(l.recordings()) // there may be none
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !slices.Contains([]string{".jfr", ".hprof"}, filepath.Ext(e.Name())) })
	if len(entries) == 0 || l.jobs.Reap() != nil {
		return
	}
	// A file is made after its job has begun, so with no job at work now, none of these is in use.
	if owners, err := l.store.Owners(); err == nil && len(owners) == 0 {
		for _, entry := range entries {
			_ = os.Remove(filepath.Join(l.recordings(), entry.Name())) // the next sweep tries again
		}
	}
}
