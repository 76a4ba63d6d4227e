package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/analysis/statement"
)

// Pprof gathers profiles of one program into one recording.
type Pprof struct {
	b       *profile.Builder
	queries statement.Tally
}

// NewPprof starts an empty one.
func NewPprof() *Pprof { return &Pprof{b: profile.NewBuilder("pprof", "")} }

// sampleTypes are by the start of their names.
var sampleTypes = []struct {
	name    string
	measure result.Measure
}{
	{"cpu", result.MeasureCPU}, {"wall", result.MeasureWall}, {"time", result.MeasureWall}, {"inuse_space", result.MeasureInUse}, {"space", result.MeasureInUse},
	{"alloc_space", result.MeasureAllocations}, {"alloc_size", result.MeasureAllocations}, {"delay", result.MeasureLocks},
}

var sqlLabels = []string{"sql", "query", "statement", "db.statement", "db.query.text"}

// Add takes a profile, compressed or not.
func (p *Pprof) Add(content []byte) error {
	parsed, err := parsePprof(content)
	if err != nil {
		return err
	}
	// Go's heap and allocs profiles have the same values, and differ only in the one that they put first.
	if len(p.b.Tracks) == 0 && strings.HasPrefix(parsed.DefaultSampleType, "alloc") {
		p.b.Main = result.ViewAllocations
	}
	p.add(parsed, "")
	return nil
}

// AddSince takes what a profile that counts from the program's start has gained since an earlier one. Memory in use is taken as it stands.
func (p *Pprof) AddSince(earlier, later []byte) error {
	before, beforeErr := parsePprof(earlier)
	after, afterErr := parsePprof(later)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	before.Scale(-1)
	gained, err := pprof.Merge([]*pprof.Profile{before, after})
	if err != nil {
		return damaged("profile", err)
	}
	after.Sample, gained.Sample = slices.DeleteFunc(after.Sample, isProfiler), slices.DeleteFunc(gained.Sample, isProfiler)
	p.add(after, result.MeasureInUse)
	p.add(gained, result.MeasureAllocations)
	p.add(gained, result.MeasureLocks)
	return nil
}

// isProfiler finds the memory and the waits of the recording itself.
func isProfiler(s *pprof.Sample) bool {
	return slices.ContainsFunc(s.Location, func(l *pprof.Location) bool {
		return slices.ContainsFunc(l.Line, func(line pprof.Line) bool {
			f := line.Function
			return f != nil && (strings.HasPrefix(f.Name, "net/http/pprof.") || f.Name == "runtime/pprof.profileWriter")
		})
	})
}

// Has reports whether any weight of a measure has come.
func (p *Pprof) Has(m result.Measure) bool {
	return slices.ContainsFunc(p.b.Tracks, func(t result.Track) bool { return t.Measure == m })
}

// Done gives the recording.
func (p *Pprof) Done() *result.Recording {
	for _, s := range p.queries.Ranked() {
		p.b.Queries = append(p.b.Queries, result.Query{Statement: result.Statement{Text: s.Text, TotalMS: s.TotalMS}})
	}
	if p.b.Queries != nil {
		p.b.Notes = append(p.b.Notes, "The time of a statement is that of the samples with its label. A CPU profile leaves out the wait for the database.")
	}
	return p.b.Done()
}

func parsePprof(content []byte) (parsed *pprof.Profile, err error) {
	if bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		if content, err = gunzip(bytes.NewReader(content)); err != nil {
			return nil, err
		}
	}
	if crowdedPprof(content) {
		return nil, tooManyParts()
	}
	if parsed, err = pprof.ParseUncompressed(content); err == nil {
		err = parsed.CheckValid()
	}
	if err != nil || len(parsed.SampleType) == 0 {
		return nil, result.Invalidf("the file is in no known format, or is a pprof profile that is cut short or corrupt").WithFix(knownFormats)
	}
	_ = parsed.RemoveUninteresting() // with a bad pattern, every frame stays
	return parsed, nil
}

// column is one of a profile's kinds of value.
type column struct {
	index   int
	measure result.Measure
	unit    result.Unit
	scale   float64
}

// columnsOf takes the last kind as plain samples if it knows none, as in a profile of goroutines.
func columnsOf(parsed *pprof.Profile) (columns []column) {
	for _, known := range sampleTypes {
		i := slices.IndexFunc(parsed.SampleType, func(t *pprof.ValueType) bool { return strings.HasPrefix(t.Type, known.name) })
		if i >= 0 && !slices.ContainsFunc(columns, func(c column) bool { return c.measure == known.measure }) {
			unit, scale := unitNamed(parsed.SampleType[i].Unit)
			columns = append(columns, column{i, known.measure, unit, scale})
		}
	}
	if columns == nil {
		columns = []column{{len(parsed.SampleType) - 1, result.MeasureWall, result.Samples, 1}}
	}
	return columns
}

func unitNamed(name string) (unit result.Unit, scale float64) {
	if scale, isTime := map[string]float64{"nanoseconds": 1, "microseconds": 1e3, "milliseconds": 1e6, "seconds": 1e9}[name]; isTime {
		return result.Nanoseconds, scale
	}
	if name == "bytes" {
		return result.Bytes, 1
	}
	return result.Samples, 1
}

// add takes one measure of a profile, or all for "".
func (p *Pprof) add(parsed *pprof.Profile, only result.Measure) {
	b := p.b
	columns := slices.DeleteFunc(columnsOf(parsed), func(c column) bool { return only != "" && c.measure != only })
	if len(columns) == 0 {
		return
	}
	if slices.ContainsFunc(parsed.Function, func(f *pprof.Function) bool { return strings.HasSuffix(f.Filename, ".go") }) {
		b.Runtime = result.Go
	}
	if only == "" {
		b.Duration = result.Seconds(result.Round(float64(b.Duration) + float64(max(parsed.DurationNanos, 0))/1e9))
	}
	counts := slices.IndexFunc(parsed.SampleType, func(t *pprof.ValueType) bool { return strings.HasPrefix(t.Type, "sample") })
	frames := make(map[*pprof.Location][]int32, len(parsed.Location))
	for _, location := range parsed.Location {
		frames[location] = p.framesAt(location)
	}
	for _, sample := range parsed.Sample {
		var node int32
		for _, location := range slices.Backward(sample.Location) {
			for _, frame := range frames[location] {
				node = b.Call(node, frame)
			}
		}
		var samples int64
		if counts >= 0 {
			samples = sample.Value[counts]
		}
		for _, c := range columns {
			b.Add(c.measure, c.unit, node, weightOf(float64(sample.Value[c.index])*c.scale), samples)
		}
		for _, key := range sqlLabels {
			if c, texts := columns[0], sample.Label[key]; len(texts) > 0 && c.unit == result.Nanoseconds && sample.Value[c.index] > 0 {
				p.queries.Add(texts[0], 1, float64(sample.Value[c.index])*c.scale/1e6)
			}
		}
	}
}

// framesAt gives a function and those inlined into it, the outermost first.
func (p *Pprof) framesAt(location *pprof.Location) (frames []int32) {
	for _, line := range slices.Backward(location.Line) {
		if f := line.Function; f != nil {
			frames = append(frames, p.b.Frame(frameOf(withoutShapes(cmp.Or(f.Name, f.SystemName, "(unknown)")), f.Filename, int(line.Line))))
		}
	}
	if frames == nil {
		name := "(unknown)"
		if m := location.Mapping; m != nil && m.File != "" {
			name = fmt.Sprintf("[%s]", path.Base(m.File))
		}
		frames = []int32{p.b.Frame(frameOf(name, "", 0))}
	}
	return frames
}

// withoutShapes names a generic function of Go as a stack trace does. Its type arguments may fill pages.
func withoutShapes(name string) string {
	if open, end := strings.Index(name, "[go.shape."), strings.LastIndexByte(name, ']'); open >= 0 && end > open {
		return name[:open] + "[...]" + name[end+1:]
	}
	return name
}
