package logs

import (
	"strings"

	"perflab/analysis/result"
)

// exceptionType gives the type that line starts with, if it is the first line of an exception.
func exceptionType(line string) string {
	end := 0
	for end < len(line) && (isLetter(line[end]) || isDigit(line[end]) || line[end] == '.' || line[end] == '_' || line[end] == '$' || line[end] == '+') {
		end++
	}
	name, rest := line[:end], line[end:]
	if name == "" || !isLetter(name[0]) || rest != "" && !hasAnyPrefix(rest, ":", " (", " [") {
		return ""
	}
	if strings.HasPrefix(rest, " (") && (len(rest) < 3 || !isDigit(rest[2])) { // .NET adds a code
		return ""
	}
	last := name[strings.LastIndexAny(name, ".$+")+1:]
	if last == "" || !isUpper(last[0]) {
		return ""
	}
	for _, ending := range []string{"Exception", "Error", "Throwable", "Timeout", "Failure", "Fault"} {
		if strings.HasSuffix(last, ending) && (rest != "" || len(name) > len(ending)) {
			return name
		}
	}
	if strings.Contains(name, ".errors.") || strings.Contains(name, ".exceptions.") {
		return name
	}
	return ""
}

const traceback = "Traceback (most recent call last)"

// crashLevel knows the lines with which runtimes report, past any logger, that a thread or the process has died.
func crashLevel(line string) result.LogLevel {
	switch {
	case hasAnyPrefix(line, "panic: ", "fatal error: ", "FATAL ERROR: ", "Unhandled exception.", "Out of memory.", "Terminating due to java."):
		return result.LogFatal
	case hasAnyPrefix(line, "Exception in thread "):
		return result.LogError
	default:
		return 0
	}
}

// isFrame knows the lines of a stack, without their indentation.
func isFrame(line string) bool {
	return hasAnyPrefix(line, "at ", `File "`, "... ") || strings.Contains(line, ".go:") && (line[0] == '/' || strings.Contains(line, " +0x"))
}

// joinsTrace knows the lines between the parts of a trace that have no indentation.
func joinsTrace(line string) bool {
	return hasAnyPrefix(line, "Caused by", "During handling of the above", "The above exception was", "goroutine ", "created by ",
		"[signal ", "--- End of ", "--->", "Node.js v", "exit status ", "DETAIL: ", "HINT: ", "LINE ", "CONTEXT: ", "(Background on") || line == "}" || line == "]"
}

// Cause is the innermost exception of a record.
type Cause struct {
	// Text is its first line, and Type the start of that. An error field may have no type.
	Text, Type string
	// Frame is where it was thrown.
	Frame string
}

// causeOf finds Java's last "Caused by", .NET's innermost exception, Python's first traceback and Node's deepest cause.
func causeOf(r *Record) Cause {
	detail := r.Detail
	if r.Message != "" && strings.HasPrefix(r.Message, traceback) {
		return pythonCause(detail)
	}
	if _, frames, found := strings.Cut(detail, traceback); found {
		return pythonCause(frames)
	}
	var c Cause
	c.take(r.Message)
	hidden := -1 // the indentation of a suppressed exception, whose causes are not the record's
	for detail != "" {
		var line string
		line, detail, _ = strings.Cut(detail, "\n")
		text := trimBlanks(line)
		indent := len(line) - len(text)
		if text == "" || hidden >= 0 && indent >= hidden {
			continue
		}
		switch hidden = -1; {
		case isFrame(text):
			if c.Frame == "" && !strings.HasPrefix(text, "... ") && !strings.HasSuffix(text, "(<anonymous>)") && !strings.Contains(text, "/src/runtime/") && !strings.Contains(text, "/src/net/http/") {
				c.Frame = strings.TrimPrefix(text, "at ")
			}
		case strings.HasPrefix(text, "Suppressed: "):
			hidden = indent
		default:
			c.take(text)
		}
	}
	return c
}

// take makes line the cause, if it names an exception that lies deeper.
func (c *Cause) take(line string) {
	deeper := false
	if i := strings.LastIndex(line, "---> "); i >= 0 {
		line, deeper = strings.TrimPrefix(line[i+len("---> "):], "(Inner Exception #0) "), true
	}
	for _, lead := range []string{"Caused by: ", "caused by: ", "[cause]: ", "cause: "} {
		if rest, found := strings.CutPrefix(line, lead); found {
			line, deeper = rest, true
		}
	}
	if rest, found := strings.CutPrefix(line, `Exception in thread "`); found {
		_, line, _ = strings.Cut(rest, `" `)
	}
	line = strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(line, "Unhandled exception. ")), " {")
	if c.Text != "" && !deeper {
		return
	}
	if kind := exceptionType(line); kind != "" || deeper {
		*c = Cause{Text: line, Type: kind}
	} else if text, found := strings.CutPrefix(line, errorField); found {
		*c = Cause{Text: text}
	}
}

// pythonCause reads the frames of the first traceback, and the exception that ends them.
func pythonCause(frames string) (c Cause) {
	_, frames, _ = strings.Cut(strings.TrimPrefix(frames, "\n"), "  File ")
	for line := range strings.Lines("  File " + frames) {
		text := strings.TrimSpace(line)
		if isFrame(text) {
			c.Frame = text
		} else if text != "" && !isBlank(line[0]) {
			c.Text = text
			c.Type, _, _ = strings.Cut(text, ":")
			break
		}
	}
	return c
}
