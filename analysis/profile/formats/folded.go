package formats

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// readFolded reads lines such as "main;work;hash 12".
func readFolded(content []byte) (*result.Recording, error) {
	b := profile.NewBuilder("folded", "")
	frames := map[string]int32{}
	// Lines tend to be sorted, so most of a stack is that of the line before.
	type step struct {
		name []byte
		node int32
	}
	var last []step
	number := 0
	for line := range bytes.Lines(content) {
		// py-spy writes a space and a count for the samples that had no stack.
		if line, number = bytes.TrimRightFunc(line, unicode.IsSpace), number+1; len(line) == 0 || line[0] == '#' {
			continue
		}
		split := bytes.LastIndexAny(line, " \t")
		count, err := strconv.ParseFloat(string(line[split+1:]), 64)
		if err != nil || split < 0 || !(count >= 0 && count < 1<<53) || bytes.IndexByte(line, '\r') >= 0 {
			if len(b.Nodes) == 1 {
				return nil, result.Invalidf("the file is in no format of profile that perflab knows").WithFix(knownFormats)
			}
			return nil, result.Invalidf("line %d of the folded stacks does not end in a count, so the file is cut short or corrupt", number).
				WithFix("Write each line as the frames with ; between them, a space and a count.")
		}
		var node int32
		depth := 0
		for name := range bytes.SplitSeq(bytes.TrimSpace(line[:split]), []byte(";")) {
			if depth == deepest {
				return nil, result.Invalidf("line %d of the folded stacks has more than %d frames", number, deepest).WithFix("Write one stack on each line.")
			}
			if depth >= len(last) || !bytes.Equal(last[depth].name, name) {
				frame, known := frames[string(name)]
				if !known {
					frame = b.Frame(foldedFrame(string(name)))
					frames[string(name)] = frame
				}
				last = append(last[:depth], step{name, b.Call(node, frame)})
			}
			node, depth = last[depth].node, depth+1
		}
		b.Add(result.MeasureCPU, result.Samples, node, weightOf(count), int64(count))
	}
	if len(b.Nodes) == 1 {
		return nil, result.Invalidf("the file has no stacks").WithFix(knownFormats)
	}
	if b.Runtime = guessRuntime(b.Frames); b.Runtime == result.JVM {
		for i := range b.Frames {
			b.Frames[i].Function = strings.ReplaceAll(b.Frames[i].Function, "/", ".")
		}
	}
	return b.Done(), nil
}

// foldedFrame knows py-spy's "work (app.py:12)", and the marks of async-profiler on code that was compiled or inlined.
func foldedFrame(name string) result.Frame {
	name = cmp.Or(strings.TrimSpace(name), "(no stack)")
	for _, mark := range []string{"_[j]", "_[i]", "_[0]", "_[1]"} {
		name = strings.TrimSuffix(name, mark)
	}
	if open := strings.LastIndex(name, " ("); open > 0 && strings.HasSuffix(name, ")") {
		place := name[open+2 : len(name)-1]
		colon := strings.LastIndexByte(place, ':')
		if line, err := strconv.Atoi(place[colon+1:]); err == nil && colon > 0 {
			return frameOf(name[:open], place[:colon], line)
		}
		if strings.HasSuffix(place, ".py") {
			return frameOf(name[:open], place, 0)
		}
	}
	return frameOf(name, "", 0)
}
