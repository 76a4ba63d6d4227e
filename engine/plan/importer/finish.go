package importer

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// The limits of a plan.
const (
	maxSteps = 500
	maxPlan  = 4 << 20
)

// finish writes as many whole steps as fit, and proves that they compile.
func (d *draft) finish() (Imported, error) {
	fits := func(out Imported) bool {
		return len(out.Plan) <= maxPlan && (d.MaxJSON == 0 || result.Size(out) <= d.MaxJSON)
	}
	n := len(d.steps)
	out, err := d.write(n)
	if err == nil && !fits(out) {
		n = sort.Search(n, func(i int) bool {
			shorter, _ := d.write(i + 1) // what is written whole can be written in part
			return !fits(shorter)
		})
		if n == 0 {
			return Imported{}, result.Invalidf("the first step alone is too long for an answer").WithFix("Run `perflab import FILE > plan.yaml` in a shell, or pick another request with --only.")
		}
		out, err = d.write(n)
	}
	if err == nil {
		_, err = plan.Compile(result.Request{Plan: out.Plan}, standIn{d})
	}
	if err != nil {
		return Imported{}, result.Invalidf("no valid plan can be made of the input: %s", d.prose(result.AsError(err).Message)).WithFix("Correct that request, or pick the others with --only.")
	}
	return out, nil
}

func (d *draft) write(steps int) (Imported, error) {
	mostNotes := 40
	if d.MaxJSON > 0 {
		mostNotes = 8
	}
	w := writer{draft: d, steps: d.steps[:steps], used: map[string]bool{}}
	document, err := w.document()
	out := Imported{
		Format: d.format, Steps: steps, StepsCut: len(d.steps) + d.surplus - steps, Variables: []Variable{}, Notes: d.listNotes(mostNotes),
		NextStep: "Try the plan with `perflab run` and --dry-run.",
	}
	if out.StepsCut > 0 {
		cut := fmt.Sprintf("Cut to fit: these are the first %d of %d steps. Pick others with --only.", steps, steps+out.StepsCut)
		if d.MaxJSON > 0 {
			cut += " In a shell, `perflab import FILE` gives up to 500."
		}
		out.Notes = slices.Insert(out.Notes, 0, cut)
	}
	var comments strings.Builder
	for _, r := range d.references {
		if r.holds != "" && w.used[r.text] {
			out.Variables = append(out.Variables, Variable{r.text, d.prose(r.holds)})
			fmt.Fprintf(&comments, "# Set %s to %s.\n", r.text, d.prose(r.holds))
		}
	}
	for _, note := range out.Notes {
		fmt.Fprintf(&comments, "# %s\n", note)
	}
	if out.Plan = comments.String() + document; len(out.Variables) > 0 {
		out.NextStep = "Set the variables in the environment that perflab starts in. " + out.NextStep
	}
	return out, err
}

// standIn is a world in which each variable is set and each file is there.
type standIn struct{ *draft }

func (s standIn) Getenv(name string) (string, error) {
	if _, r, _ := s.cutMarker(s.markers[name]); r != nil && r.isPair {
		return "1:1", nil
	}
	return "1", nil // it passes for a host, a port and a number
}

func (standIn) ReadFile(string) ([]byte, error)                 { return nil, nil }
func (standIn) OriginHeaders(wire.Origin) ([]wire.Field, error) { return nil, nil }
