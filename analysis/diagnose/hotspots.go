package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// explainedBy gives the views of a profile that say where in the code a cause lies, the best first.
var explainedBy = map[result.Cause][]result.View{
	result.CauseCPU:          {result.ViewHotspots},
	result.CauseGC:           {result.ViewAllocations, result.ViewHotspots},
	result.CauseMemoryGrowth: {result.ViewLeaks, result.ViewAllocations},
}

// ViewsFor gives those that would explain the worst finding that any would, or nil.
func ViewsFor(findings []result.Finding) []result.View {
	for _, f := range findings {
		if views := explainedBy[f.Cause]; views != nil && f.Severity != result.Low {
			return views
		}
	}
	return nil
}

// addHotspots names the top functions in the findings that p explains. p may be nil.
func addHotspots(findings []result.Finding, p *result.Profile) {
	const most = 3
	for i := range findings {
		f := &findings[i]
		if p == nil || len(p.Hotspots) == 0 || !slices.Contains(explainedBy[f.Cause], p.View) {
			continue
		}
		var top []string
		for _, h := range p.Hotspots[:min(len(p.Hotspots), most)] {
			top = append(top, h.Name()+" "+result.FormatPct(h.SelfPct))
		}
		start := p.Hotspots[0]
		if len(p.OwnCode) > 0 {
			start = p.OwnCode[0]
		}
		f.Summary += " " + p.Gist
		f.Evidence = append(f.Evidence, "the top functions by "+p.Measure.Label()+" are "+strings.Join(top, ", "))
		f.Advice = slices.Insert(f.Advice, 0, fmt.Sprintf("Start in %s, which has %s of the %s.", start.Frame, result.FormatPct(start.SelfPct), p.Measure.Label()))
	}
}
