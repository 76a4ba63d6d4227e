package profile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"perflab/analysis/result"
)

// Compare ranks the functions that grew from one recording to the next, on the first measure that both have. A function
// bears the libraries that it calls, so that a regression is laid at the door of the code that can be changed.
func Compare(before, after *result.Recording, beforeID, afterID string) (*result.Profile, error) {
	i := slices.IndexFunc(after.Tracks, func(a result.Track) bool {
		return slices.ContainsFunc(before.Tracks, func(b result.Track) bool { return a.Measure == b.Measure })
	})
	if i < 0 {
		return nil, result.Invalidf("the recordings %s and %s have no measure of stacks in common", beforeID, afterID).
			WithFix("Compare two of the same kind, such as two of the CPU. Read a heap dump by itself, with --view leaks.")
	}
	old, now := NewTree(before, after.Tracks[i].Measure), NewTree(after, after.Tracks[i].Measure)
	d := &result.Drift{Before: beforeID, After: afterID, Grew: []result.Growth{}}
	d.PerRequest = before.Requests > 0 && after.Requests > 0 && old.Unit == now.Unit && now.Measure != result.MeasureInUse
	sides := [2]side{sideOf(old, d.PerRequest), sideOf(now, d.PerRequest)}

	var all []result.Growth
	at := map[result.Frame]int{}
	for s, t := range []*Tree{old, now} {
		for _, f := range t.functions {
			if f.charged == 0 {
				continue
			}
			key := identity(f.Frame)
			if _, known := at[key]; !known {
				at[key], all = len(all), append(all, result.Growth{})
			}
			g := &all[at[key]]
			g.Frame, g.Line = f.Frame, f.chargedLine
			*[]*float64{&g.Before, &g.After}[s] += float64(f.charged) * sides[s].scale
		}
	}
	slices.SortStableFunc(all, func(a, b result.Growth) int {
		return cmp.Compare(math.Abs(b.After-b.Before), math.Abs(a.After-a.Before))
	})
	for _, g := range all {
		// A count of samples varies by its square root, and a change under 1% of the whole is not worth a look.
		noise := math.Sqrt(g.Before*sides[0].sample + g.After*sides[1].sample)
		change, least := g.After-g.Before, max(3*noise, sides[0].whole/100)
		if g.Before, g.After = result.Round(g.Before), result.Round(g.After); change > least {
			d.Grew = append(d.Grew, g)
		} else if -change > least {
			d.Shrank = append(d.Shrank, g)
		}
	}
	p := &result.Profile{Format: after.Format, Runtime: after.Runtime, View: result.ViewChange, Measure: now.Measure, Unit: now.Unit, Drift: d}
	p.Gist = driftGist(p, sides)
	return p.Shortened(defaultRows), nil
}

// Change compares the recordings of two tests, and is nil unless they have ones that can be compared.
func Change(before, after result.Record) *result.Profile {
	if before.Recording == nil || after.Recording == nil {
		return nil
	}
	old, oldErr := before.Recording.Unpack()
	now, nowErr := after.Recording.Unpack()
	if oldErr != nil || nowErr != nil {
		return nil
	}
	change, _ := Compare(old, now, before.Result.ID, after.Result.ID)
	return change.Shortened(RowsBesideLoad)
}

// side scales a recording's weights. whole and sample are the scaled weights of all of it, and of one sample.
type side struct{ scale, whole, sample float64 }

func sideOf(t *Tree, perRequest bool) side {
	s := side{scale: 100 / float64(max(t.Total, 1))}
	if perRequest {
		s.scale = 1 / float64(t.Requests)
	}
	if s.whole = float64(t.Total) * s.scale; t.Samples > 0 {
		s.sample = s.whole / float64(t.Samples)
	}
	return s
}

// generated finds what differs between two builds or runs of the same code: the address in a lambda's name, and the line in that of an anonymous function.
var generated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$Lambda[$/.\w]*|:\d+\)$`) })

// identity leaves out the folder, since two versions are often built in different ones.
func identity(f result.Frame) result.Frame {
	return result.Frame{Function: generated().ReplaceAllString(f.Function, ""), File: result.Frame{File: f.File}.Place()}
}

// FormatDrift writes one of the figures of p's change.
func FormatDrift(p *result.Profile, value float64) string {
	if p.Drift.PerRequest {
		return p.Unit.Format(value)
	}
	return result.FormatPct(value)
}

func driftGist(p *result.Profile, sides [2]side) string {
	d, basis := p.Drift, "of the "+p.Measure.Label()
	var parts string
	if d.PerRequest {
		basis = "a request"
		parts = fmt.Sprintf(" In all, a request's %s went from %s to %s.", p.Measure.Label(), FormatDrift(p, sides[0].whole), FormatDrift(p, sides[1].whole))
	} else if len(d.Grew)+len(d.Shrank) > 0 {
		parts = " These are shares, so one that falls makes the others rise. Record under a load test to compare per request."
	}
	moved := func(g result.Growth, how string) string {
		return fmt.Sprintf("%s %s most: from %s to %s %s.", g.Frame, how, FormatDrift(p, g.Before), FormatDrift(p, g.After), basis)
	}
	switch {
	case len(d.Grew) > 0:
		return moved(d.Grew[0], "grew") + parts
	case len(d.Shrank) > 0:
		return "No function grew. " + moved(d.Shrank[0], "shrank") + parts
	default:
		return "No function changed by more than chance." + parts
	}
}
