package jfr

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// schema declares the classes of a written chunk, each as its name and fields. A * marks a pooled field, and [] an array.
var schema = []string{
	"long", "int", "boolean", "java.lang.String",
	"Symbol string:java.lang.String",
	"Class name:*Symbol",
	"Method type:*Class name:*Symbol hidden:boolean",
	"Frame method:*Method lineNumber:int",
	"Stack truncated:boolean frames:[]Frame",
	"Thread javaThreadId:long",
	"Loop again:Loop",
	activeSetting + " id:long name:java.lang.String value:java.lang.String",
	dataLoss + " amount:long",
	executionSample + common,
	cpuTimeSample + common + " failed:boolean samplingPeriod:long",
	allocationSample + common + " weight:long",
	allocationInTLAB + common + " tlabSize:long",
	allocationOutside + common + " allocationSize:long",
	monitorEnter + common + " monitorClass:*Class",
	threadPark + common + " parkedClass:*Class",
	socketRead + common + " host:java.lang.String address:java.lang.String port:int bytesRead:long",
	fileWrite + common + " path:java.lang.String bytesWritten:long",
	agentExecution + common + " sql:java.lang.String",
	agentFetch + common + " sql:java.lang.String fetching:long soFar:long",
	"orm.Query" + common + " query:*java.lang.String",
}

const common = " startTime:long duration:long eventThread:*Thread stackTrace:*Stack"

func classID(name string) int64 {
	return int64(2 + slices.IndexFunc(schema, func(class string) bool { return strings.Fields(class)[0] == name }))
}

// writer builds a chunk, whose ticks are microseconds.
type writer struct {
	// wide writes integers at their full width.
	wide bool
	// thread and truncated hold for the events that follow.
	thread    int64
	truncated bool

	events    []byte
	constants map[string]int64
	clock     int64
}

// encode takes bytes as they are, and an int as a Java int.
func (w *writer) encode(values ...any) (out []byte) {
	for _, v := range values {
		switch v := v.(type) {
		case []byte:
			out = append(out, v...)
		case bool:
			out = append(out, map[bool]byte{true: 1}[v])
		case uint16:
			out = w.integer(out, uint64(v), 2)
		case int:
			out = w.integer(out, uint64(uint32(v)), 4)
		case int64:
			out = w.integer(out, uint64(v), 8)
		case string:
			out = append(out, w.encode([]byte{textUTF8}, len(v), []byte(v))...)
		default:
			panic(v)
		}
	}
	return out
}

func (w *writer) integer(out []byte, n uint64, width int) []byte {
	if w.wide {
		return append(out, binary.BigEndian.AppendUint64(nil, n)[8-width:]...)
	}
	for i := 0; i < 8 && n >= 0x80; i, n = i+1, n>>7 {
		out = append(out, byte(n)|0x80)
	}
	return append(out, byte(n))
}

func (w *writer) utf16(text string) []byte {
	units := utf16.Encode([]rune(text))
	out := w.encode([]byte{textUTF16}, len(units))
	for _, unit := range units {
		out = append(out, w.encode(unit)...)
	}
	return out
}

// raw pads the size of an event to four bytes, as the JVM does.
func (w *writer) raw(id int64, values ...any) {
	body := w.encode(id, w.encode(values...))
	n := len(body) + 4
	size := []byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)}
	if w.wide {
		size = w.encode(n)
	}
	w.events = append(append(w.events, size...), body...)
}

func (w *writer) constant(class string, values ...any) int64 {
	body := w.encode(values...)
	key := class + string(body)
	if w.constants == nil {
		w.constants = map[string]int64{}
	}
	if w.constants[key] == 0 {
		w.constants[key] = int64(len(w.constants) + 1)
		w.raw(checkpointEvent, int64(0), int64(0), int64(0), false, 1, classID(class), 1, w.constants[key], body)
	}
	return w.constants[key]
}

func (w *writer) class(name string) int64 {
	return w.constant("Class", w.constant("Symbol", strings.ReplaceAll(name, ".", "/")))
}

// stack takes calls such as "shop.Cart.add:12", the outermost first.
func (w *writer) stack(calls string) int64 {
	if calls == "" {
		return 0
	}
	values := []any{w.truncated, len(strings.Fields(calls))}
	for _, call := range slices.Backward(strings.Fields(calls)) {
		function, number, _ := strings.Cut(call, ":")
		line, _ := strconv.Atoi(number)
		dot := strings.LastIndexByte(function, '.')
		values = append(values, w.constant("Method", w.class(function[:dot]), w.constant("Symbol", function[dot+1:]), strings.Contains(call, "$$Lambda")), line)
	}
	return w.constant("Stack", values...)
}

func (w *writer) event(class string, took time.Duration, calls string, values ...any) {
	w.clock++
	w.raw(classID(class), w.clock, took.Microseconds(), w.constant("Thread", w.thread), w.stack(calls), w.encode(values...))
}

func (w *writer) set(class, name, value string) {
	w.raw(classID(activeSetting), classID(class), name, value)
}

func (w *writer) metadata() {
	var texts []any
	word := func(text string) int {
		if !slices.Contains(texts, any(text)) {
			texts = append(texts, text)
		}
		return slices.Index(texts, any(text))
	}
	element := func(tag string, children int, attributes ...string) []byte {
		out := w.encode(word(tag), len(attributes)/2)
		for _, text := range attributes {
			out = append(out, w.encode(word(text))...)
		}
		return w.encode(out, children)
	}
	id := func(class string) string { return strconv.FormatInt(classID(class), 10) }
	tree := w.encode(element("root", 1), element("metadata", len(schema)))
	for _, class := range schema {
		words := strings.Fields(class)
		tree = append(tree, element("class", len(words)-1, "name", words[0], "id", id(words[0]))...)
		for _, field := range words[1:] {
			name, of, _ := strings.Cut(field, ":")
			tree = append(tree, element("field", 0, "name", name, "class", id(strings.TrimLeft(of, "*[]")),
				"constantPool", strconv.FormatBool(of[0] == '*'), "dimension", strconv.Itoa(strings.Count(of, "[]")))...)
		}
	}
	w.raw(metadataEvent, int64(0), int64(0), int64(0), len(texts), w.encode(texts...), tree)
}

// chunk gives one that lasts two seconds.
func (w *writer) chunk() []byte {
	metadataAt := int64(headerSize + len(w.events))
	w.metadata()
	header := (&writer{wide: true}).encode([]byte(magic), uint16(2), uint16(1), int64(headerSize+len(w.events)), int64(0), metadataAt,
		int64(0), int64(2*time.Second), int64(0), int64(1e6), []byte{0, 0, 0}, !w.wide)
	return append(header, w.events...)
}
