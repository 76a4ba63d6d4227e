package formats

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

type speedscopeFile struct {
	Shared struct {
		Frames []speedscopeFrame `json:"frames"`
	} `json:"shared"`
	Profiles []speedscopeThread `json:"profiles"`
}

type speedscopeFrame struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

type speedscopeThread struct {
	Unit string `json:"unit"`
	// Start and End may be in quotes.
	Start json.Number `json:"startValue"`
	End   json.Number `json:"endValue"`
	// A thread has stacks with weights, the outermost frame first, or else events that open and close frames.
	Stacks  [][]int   `json:"samples"`
	Weights []float64 `json:"weights"`
	Events  []struct {
		Type  string  `json:"type"`
		At    float64 `json:"at"`
		Frame int     `json:"frame"`
	} `json:"events"`
}

// In place of a frame's number, these stand for what dotnet-trace writes as a frame: a process or thread, and that the code above was running.
const (
	heading = -1
	running = -2
)

var errNoFrame = errors.New("it refers to a frame that it does not have")

func (file *speedscopeFile) read() (*result.Recording, error) {
	b := profile.NewBuilder("speedscope", "")
	// dotnet-trace samples every thread, running or not. Other profilers sample those that run.
	measure := result.MeasureCPU
	if slices.ContainsFunc(file.Shared.Frames, func(f speedscopeFrame) bool { return f.Name == "CPU_TIME" || f.Name == "UNMANAGED_CODE_TIME" }) {
		b.Runtime, measure = result.DotNet, result.MeasureWall
	}
	frames := make([]int32, len(file.Shared.Frames))
	for i, f := range file.Shared.Frames {
		frames[i] = f.number(b)
	}
	if b.Runtime == "" {
		b.Runtime = guessRuntime(b.Frames)
	}
	for _, thread := range file.Profiles {
		if err := thread.addTo(b, frames, measure); err != nil {
			return nil, damaged("speedscope file", err)
		}
	}
	return b.Done(), nil
}

func (f speedscopeFrame) number(b *profile.Builder) int32 {
	if b.Runtime != result.DotNet {
		return b.Frame(frameOf(f.Name, f.File, f.Line))
	}
	assembly, method, isCode := strings.Cut(f.Name, "!")
	switch {
	case f.Name == "CPU_TIME":
		return running
	case !isCode || strings.Contains(assembly, " Args: "): // the heading of a process has its arguments
		return heading
	case method == "?":
		return b.Frame(frameOf("("+assembly+")", "", 0))
	default:
		method, _, _ = strings.Cut(method, "(")
		return b.Frame(frameOf(method, assembly, 0))
	}
}

func (t *speedscopeThread) addTo(b *profile.Builder, frames []int32, measure result.Measure) error {
	unit, scale := unitNamed(t.Unit)
	start, _ := t.Start.Float64() // without them, the duration is unknown
	end, _ := t.End.Float64()
	if unit == result.Bytes {
		measure = result.MeasureAllocations
	} else if unit == result.Nanoseconds && end > start {
		b.Duration = max(b.Duration, result.Seconds(result.Round(min((end-start)*scale, 1e18)/1e9)))
	}
	type place struct {
		node    int32
		running bool
	}
	enter := func(at place, frame int) (place, error) {
		if frame < 0 || frame >= len(frames) {
			return at, errNoFrame
		}
		if frames[frame] < 0 {
			return place{at.node, frames[frame] == running}, nil
		}
		return place{node: b.Call(at.node, frames[frame])}, nil
	}
	add := func(at place, weight float64, samples int64) {
		scaled := weightOf(weight * scale)
		if b.Add(measure, unit, at.node, scaled, samples); at.running {
			b.Add(result.MeasureCPU, unit, at.node, scaled, samples)
		}
	}

	var err error
	if len(t.Stacks) != len(t.Weights) {
		return errors.New("its samples and weights differ in number")
	}
	for i, stack := range t.Stacks {
		var at place
		for _, frame := range stack {
			if at, err = enter(at, frame); err != nil {
				return err
			}
		}
		if len(stack) > 0 {
			add(at, t.Weights[i], 1)
		}
	}
	open := []place{{}}
	for i, event := range t.Events {
		top := open[len(open)-1]
		if len(open) > 1 {
			add(top, event.At-t.Events[i-1].At, 0)
		}
		if event.Type == "O" {
			if top, err = enter(top, event.Frame); err != nil {
				return err
			}
			open = append(open, top)
		} else if open = open[:len(open)-1]; len(open) == 0 {
			return errors.New("it closes a frame that is not open")
		}
	}
	return nil
}

// guessRuntime serves the formats that do not name theirs.
func guessRuntime(frames []result.Frame) result.Runtime {
	for _, f := range frames {
		switch {
		case strings.HasSuffix(f.File, ".py"):
			return result.Python
		case strings.HasSuffix(f.File, ".go") || f.Function == "runtime.main" || f.Function == "runtime.goexit" || f.Function == "main.main":
			return result.Go
		case strings.HasSuffix(f.File, ".js") || strings.HasPrefix(f.File, "node:"):
			return result.Node
		case strings.HasPrefix(f.Function, "java.") || strings.HasPrefix(f.Function, "java/"):
			return result.JVM
		}
	}
	return ""
}
