package recorder

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"perflab/analysis/profile/formats"
	"perflab/analysis/result"
)

// Pprof is a Go program that serves net/http/pprof.
type Pprof struct {
	Endpoint
	// index is the path of the list of profiles.
	index string
	// Only names one profile, such as heap, to take as it stands in place of recording.
	Only string
}

var standingProfiles = []string{"heap", "allocs", "mutex", "block", "goroutine", "threadcreate"}

// pprofAt takes a path that has pprof in it at its word, and otherwise looks in the usual place.
func pprofAt(ctx context.Context, e Endpoint) (Source, error) {
	p := &Pprof{Endpoint: e, index: "/debug/pprof/"}
	if dir, last := path.Split(strings.TrimSuffix(e.URL.Path, "/")); strings.Contains(last, "pprof") {
		p.index = dir + last + "/"
	} else if strings.Contains(dir, "pprof") {
		if p.index = dir; slices.Contains(standingProfiles, last) {
			p.Only = last
		}
	}
	// A server that answers every path must not pass for one.
	page, err := e.get(ctx, p.index, nil, answerTime)
	if err == nil && (!bytes.Contains(page, []byte("goroutine")) || !bytes.Contains(page, []byte("heap"))) {
		err = errAbsent
	}
	if errors.Is(err, errAbsent) && strings.Contains(e.URL.Path, "pprof") && !strings.HasSuffix(strings.TrimSuffix(e.URL.Path, "/"), "pprof") {
		err = nil // some servers route single profiles and no list
	}
	return p, err
}

func (p *Pprof) String() string { return p.Shown }

// Record takes the CPU profile in short parts: the server gives nothing for one that is broken off, and refuses one longer than its write timeout.
func (p *Pprof) Record(ctx context.Context, duration time.Duration, started func()) (*result.Recording, error) {
	const longestPart = 2
	b, steady := formats.NewPprof(), context.WithoutCancel(ctx)
	if p.Only != "" {
		started()
		content, err := p.fetch(ctx, p.Only, url.Values{"gc": {"1"}}, 0)
		if err != nil {
			return nil, err
		}
		err = b.Add(content)
		return b.Done(), err
	}
	// These count from the program's start, and the heap only up to its last collection.
	counters, earlier := []string{"heap", "mutex", "block"}, map[string][]byte{}
	for _, name := range counters {
		earlier[name], _ = p.fetch(ctx, name, url.Values{"gc": {"1"}}, 0) // the CPU profile does without them
	}
	started()
	var notes []string
	for left, first := max(int(math.Round(duration.Seconds())), 1), true; left > 0 && (first || ctx.Err() == nil); left, first = left-longestPart, false {
		seconds := min(left, longestPart)
		content, err := p.fetch(steady, "profile", url.Values{"seconds": {strconv.Itoa(seconds)}}, time.Duration(seconds)*time.Second)
		if err == nil {
			err = b.Add(content)
		}
		if err != nil && first {
			return nil, err
		} else if err != nil {
			notes, counters = []string{"The recording ended early: " + err.Error() + "."}, nil
			break
		}
	}
	for _, name := range counters {
		// The block profile holds the waits of the mutex profile again, and those of idle goroutines.
		if earlier[name] != nil && (name != "block" || !b.Has(result.MeasureLocks)) {
			if later, err := p.fetch(steady, name, url.Values{"gc": {"1"}}, 0); err == nil {
				_ = b.AddSince(earlier[name], later) // as above
			}
		}
	}
	r := b.Done()
	r.Runtime, r.Notes, r.Watched = result.Go, append(r.Notes, notes...), []result.View{result.ViewHotspots}
	return r, nil
}

func (p *Pprof) fetch(ctx context.Context, name string, query url.Values, takes time.Duration) ([]byte, error) {
	content, err := p.get(ctx, p.index+name, query, takes+answerTime)
	if errors.Is(err, errAbsent) {
		return nil, result.Errorf(result.CodeNotFound, "%s does not serve the profile %q", p.Shown, name).
			WithFix("Import net/http/pprof in the program and serve http.DefaultServeMux, or give the URL of its list of profiles.")
	}
	return content, err
}
