package engine

import (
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
func (l *Lab) Prune(req PruneRequest) ([]string, error) {
	const atOnce, oldest = 200, 100 * 365 * 24 * 3600
	if req.Age == nil || !(*req.Age >= 0 && *req.Age <= oldest) {
		return nil, result.Invalidf("it is not said how old a result has to be").WithFix("Give --older-than a time such as 30d or 12h.")
	}
	before := time.Now().Add(-req.Age.Duration())
	if err := l.jobs.Reap(); err != nil {
		return nil, err
	}
	ids, err := l.store.Prunable(before, req.All)
	if err != nil || req.DryRun {
		return ids, err
	}
	for batch := range slices.Chunk(ids, atOnce) {
		if _, err := l.Remove(batch); err != nil {
			return nil, err
		}
	}
	// A file among the recordings is one that a killed process has left, unless it is the JDBC agent.
	for _, dir := range []string{l.reports(), l.recordings()} {
		entries, _ := os.ReadDir(dir) // there may be none
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && !entry.IsDir() && filepath.Ext(entry.Name()) != ".jar" && info.ModTime().Before(before) {
				_ = os.Remove(filepath.Join(dir, entry.Name())) // it only takes room
			}
		}
	}
	return ids, l.store.Shrink()
}
