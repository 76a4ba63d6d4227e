package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// jsonProfile has the fields of all three formats in JSON, so that a file is parsed once.
type jsonProfile struct {
	// Those of a CPU profile of V8. Its times are in microseconds.
	Nodes     []v8Node `json:"nodes"`
	StartTime float64  `json:"startTime"`
	EndTime   float64  `json:"endTime"`
	// Samples are the ids of nodes there, and objects in a heap profile.
	Samples json.RawMessage `json:"samples"`

	Head *v8Allocation `json:"head"`
	speedscopeFile
}

type v8Frame struct {
	Function string `json:"functionName"`
	URL      string `json:"url"`
	// Line counts from 0.
	Line int `json:"lineNumber"`
}

type v8Node struct {
	ID       int64   `json:"id"`
	Frame    v8Frame `json:"callFrame"`
	Hits     int64   `json:"hitCount"`
	Children []int64 `json:"children"`
	Lines    []struct {
		Line  int   `json:"line"`
		Ticks int64 `json:"ticks"`
	} `json:"positionTicks"`
}

type v8Allocation struct {
	Frame    v8Frame        `json:"callFrame"`
	Bytes    float64        `json:"selfSize"`
	Children []v8Allocation `json:"children"`
}

func readJSON(content []byte) (*result.Recording, error) {
	if crowdedJSON(content) {
		return nil, tooManyParts()
	}
	var file jsonProfile
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, damaged("JSON profile", err)
	}
	if file.Profiles != nil {
		return file.read()
	}
	v := NewV8()
	err := v.add(&file)
	return v.Done(), err
}

// V8 gathers the CPU and heap profiles of a program's threads into one recording.
type V8 struct{ b *profile.Builder }

// NewV8 starts an empty one.
func NewV8() V8 { return V8{profile.NewBuilder("cpuprofile", result.Node)} }

// Done gives the recording.
func (v V8) Done() *result.Recording { return v.b.Done() }

// Add takes a profile of either kind.
func (v V8) Add(content []byte) error {
	var file jsonProfile
	if err := json.Unmarshal(content, &file); err != nil {
		return damaged("profile of V8", err)
	}
	return v.add(&file)
}

func (v V8) add(file *jsonProfile) error {
	switch {
	case len(file.Nodes) > 0:
		if err := v.addCPU(file); err != nil {
			return damaged("profile of V8", err)
		}
	case file.Head != nil:
		v.addHeap(0, file.Head.Children)
	default:
		return result.Invalidf("the file is JSON, but no profile that perflab knows").WithFix(knownFormats)
	}
	return nil
}

func (f v8Frame) frame() result.Frame {
	file := f.URL
	if strings.Contains(file, "://") {
		if location, err := url.Parse(file); err == nil {
			file = location.Path // a query may hold a credential
		}
	}
	frame := frameOf(f.Function, file, f.Line+1)
	if file == "" {
		frame.Line = 0
	}
	if f.Function == "" {
		frame.Function = strings.Replace(fmt.Sprintf("(anonymous at %s)", frame.Place()), " at )", ")", 1)
	}
	return frame
}

// addHeap recurses no deeper than the decoder of JSON lets a file nest.
func (v V8) addHeap(parent int32, allocations []v8Allocation) {
	for _, a := range allocations {
		node := v.b.Call(parent, v.b.Frame(a.Frame.frame()))
		v.b.Add(result.MeasureInUse, result.Bytes, node, weightOf(a.Bytes), 0)
		v.addHeap(node, a.Children)
	}
}

var errNoTree = errors.New("its nodes do not form a tree")

// addCPU gives every sample the same time. A long gap between two means that the process was not running.
func (v V8) addCPU(file *jsonProfile) error {
	byID := make(map[int64]*v8Node, len(file.Nodes))
	for i := range file.Nodes {
		byID[file.Nodes[i].ID] = &file.Nodes[i]
	}
	total, err := countHits(file, byID)
	if err != nil {
		return err
	}
	span := min(max(file.EndTime-file.StartTime, 0), 1e15) // in nanoseconds, that still fits a weight
	unit, each := result.Nanoseconds, int64(1000*span/float64(max(total, 1)))
	if each <= 0 {
		unit, each = result.Samples, 1
	}
	v.b.Duration = max(v.b.Duration, result.Seconds(result.Round(span/1e6)))

	type visit struct {
		id     int64
		parent int32
	}
	for queue := []visit{{file.Nodes[0].ID, 0}}; len(queue) > 0; queue = queue[1:] {
		n, parent := byID[queue[0].id], queue[0].parent
		if n == nil {
			return errNoTree
		}
		delete(byID, n.ID)
		node := parent
		if name := n.Frame.Function; name != "(root)" && name != "(idle)" {
			frame, left := n.Frame.frame(), n.Hits
			node = v.b.Call(parent, v.b.Frame(frame))
			for _, at := range n.Lines {
				if frame.File == "" { // native code is given its caller's lines
					break
				}
				hits := max(min(at.Ticks, left), 0)
				frame.Line, left = max(at.Line, 0), left-hits
				v.b.Add(result.MeasureCPU, unit, v.b.Call(parent, v.b.Frame(frame)), hits*each, hits)
			}
			v.b.Add(result.MeasureCPU, unit, node, left*each, left)
		}
		for _, child := range n.Children {
			queue = append(queue, visit{child, node})
		}
	}
	if len(byID) > 0 {
		return errNoTree
	}
	return nil
}

// countHits trusts the list of samples where there is one, since some writers leave the nodes' own counts out.
func countHits(file *jsonProfile, byID map[int64]*v8Node) (total int64, err error) {
	var samples []int64
	if file.Samples != nil {
		if err := json.Unmarshal(file.Samples, &samples); err != nil {
			return 0, err
		}
	}
	for _, n := range byID {
		if n.Hits = min(max(n.Hits, 0), 1<<32); len(samples) > 0 {
			n.Hits = 0
		}
		total += n.Hits
	}
	for _, id := range samples {
		if byID[id] == nil {
			return 0, errors.New("a sample has no node")
		}
		byID[id].Hits++
	}
	return total + int64(len(samples)), nil
}
