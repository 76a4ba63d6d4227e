package jfr

import (
	"slices"
	"strings"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

const (
	longestName = 500
	// noStack stands in for a stack that was not recorded, so that its weight still shows.
	noStack = "(no stack)"
	// hooks are what perflab's agent puts between a program and its JDBC driver.
	hooks = "perflab.Hooks."
	// agentTable is the one class of that agent which locks, in the JDK's code up to agentDepth calls below it.
	agentTable = "perflab.WeakTable."
	agentDepth = 4
)

// stacks puts stack traces into the tree of calls. Its maps hold for one chunk, and are keyed by places in it.
type stacks struct {
	tree    *profile.Builder
	traces  map[int]trace
	frames  map[site]frame
	methods map[int]method
	threads map[int]int64
	path    []int32
}

type trace struct {
	node      int32
	truncated bool
}

type site struct{ method, line int }

type frame struct {
	number int32
	glue   bool
}

type method struct {
	function, file string
	// glue is code that the program's author never wrote or called, such as the class behind a lambda.
	glue bool
}

func (s *stacks) startChunk() {
	s.traces, s.frames, s.methods, s.threads = map[int]trace{}, map[site]frame{}, map[int]method{}, map[int]int64{}
}

// of gives an event's stack. Glue is left out, unless it is what was running.
func (s *stacks) of(event object) trace {
	stack := event.get("stackTrace")
	t, known := s.traces[stack.at]
	if known {
		return t
	}
	o := stack.object()
	s.path = s.path[:0]
	for call := range o.each("frames") {
		if f := s.frame(call); !f.glue || len(s.path) == 0 {
			s.path = append(s.path, f.number)
		}
	}
	if len(s.path) == 0 {
		s.path = append(s.path, s.tree.Frame(result.Frame{Function: noStack}))
	}
	for _, number := range slices.Backward(s.path) {
		t.node = s.tree.Call(t.node, number)
	}
	t.truncated = o.get("truncated").isTrue()
	s.traces[stack.at] = t
	return t
}

func (s *stacks) frame(call object) frame {
	in, line := call.get("method"), max(int(call.get("lineNumber").integer()), 0)
	f, known := s.frames[site{in.at, line}]
	if !known {
		m := s.method(in)
		f = frame{s.tree.Frame(result.Frame{Function: m.function, File: m.file, Line: line}), m.glue}
		s.frames[site{in.at, line}] = f
	}
	return f
}

// method decodes one once, so that all its lines share the work and the strings.
func (s *stacks) method(v value) method {
	m, known := s.methods[v.at]
	if known {
		return m
	}
	o := v.object()
	m.function = clip(o.get("name").text())
	if class := className(o.get("type")); class != "" {
		m.function, m.file = class+"."+m.function, sourceFile(class)
	} else if m.function == "" {
		m.function = "(unknown)"
	}
	m.glue = o.get("hidden").isTrue() || strings.HasPrefix(m.function, hooks)
	s.methods[v.at] = m
	return m
}

// inAgent reports whether a node is the agent's own bookkeeping.
func (s *stacks) inAgent(node int32) bool {
	for depth := 0; depth <= agentDepth && node > 0; depth++ {
		call := s.tree.Nodes[node]
		if strings.HasPrefix(s.tree.Frames[call.Frame].Function, agentTable) {
			return true
		}
		node = call.Parent
	}
	return false
}

// thread gives a number for an event's thread that holds across chunks.
func (s *stacks) thread(event object) int64 {
	thread := event.get("eventThread")
	id, known := s.threads[thread.at]
	if !known {
		id = thread.object().get("javaThreadId").integer()
		s.threads[thread.at] = id
	}
	return id
}

// className leaves out the numbers and addresses of generated classes, which differ from run to run.
func className(class value) string {
	const lambda = "$$Lambda"
	name := strings.ReplaceAll(clip(class.text()), "/", ".")
	if before, _, found := strings.Cut(name, lambda); found {
		return before + lambda
	}
	name, _, _ = strings.Cut(name, "+0x")
	name, _, _ = strings.Cut(name, ".0x")
	return name
}

func sourceFile(class string) string {
	outer := class[strings.LastIndexByte(class, '.')+1:]
	if i := strings.IndexByte(outer, '$'); i > 0 {
		outer = outer[:i]
	}
	return outer + ".java"
}

func clip(name string) string {
	if len(name) > longestName {
		return strings.ToValidUTF8(name[:longestName], "")
	}
	return name
}
