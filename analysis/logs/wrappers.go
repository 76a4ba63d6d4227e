package logs

import (
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// wrapped is a line as a carrier hands it on.
type wrapped struct {
	text   string
	time   Instant
	doubts Doubt
	level  result.LogLevel
	// partial says that the rest of the line follows, on the same channel.
	partial bool
	channel int
	// syslog wraps each line of many programs, so that indentation alone joins nothing.
	syslog bool
}

// unwrap takes off what Docker, Compose, kubectl, CRI or syslog have put around a line.
func (p *parser) unwrap(line string, w *wrapped) {
	line = afterContainer(line)
	*w = wrapped{text: line}
	switch {
	case strings.HasPrefix(line, `{"log":"`):
		p.docker(line, w)
	case len(line) < 17:
	case line[0] == '<':
		p.prioritised(line, w)
	case line[3] == ' ' && line[9] == ':' || line[10] == 'T' && line[4] == '-':
		// The look at what follows comes first, because it is cheaper than reading the time.
		blank := 15 + strings.IndexByte(line[15:], ' ')
		if blank < 15 {
			return
		}
		if rest := line[blank+1:]; hasAnyPrefix(rest, "stdout ", "stderr ") {
			p.cri(line[:blank], rest, w)
		} else if message, ok := afterTag(rest, line[3] == ' '); ok && readStamp(line, &p.stamp) == blank {
			w.text, w.syslog = message, true
			w.time, w.doubts = p.calendar.instant(&p.stamp)
		}
	}
}

// afterContainer skips Compose's "web-1  | " and kubectl's "[pod/web-5d/app] ".
func afterContainer(line string) string {
	if strings.HasPrefix(line, "[pod/") {
		if _, rest, found := strings.Cut(line, "] "); found {
			return rest
		}
	}
	if line == "" || !isLetter(line[0]) || isUpper(line[0]) {
		return line
	}
	name, rest, _ := strings.Cut(line[:min(len(line), 100)], " ")
	if rest = trimBlanks(rest); rest != "|" && !strings.HasPrefix(rest, "| ") {
		return line
	}
	stem := strings.TrimRight(name, "0123456789")
	if stem == name || !strings.HasSuffix(stem, "-") && !strings.HasSuffix(stem, "_") || strings.ContainsAny(name, "=:|") {
		return line
	}
	_, rest, _ = strings.Cut(line, "|")
	return strings.TrimPrefix(rest, " ")
}

func (p *parser) docker(line string, w *wrapped) {
	var text string
	gjson.Result{Type: gjson.JSON, Raw: line}.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "log":
			text = value.Str
		case key.Str == "stream" && value.Str == "stderr":
			w.channel = 1
		case key.Str == "time" && readStamp(value.Str, &p.stamp) > 0:
			w.time, w.doubts = p.calendar.instant(&p.stamp)
		}
		return true
	})
	w.text, w.partial = strings.TrimRight(text, "\r\n"), !strings.HasSuffix(text, "\n") && strings.Contains(line, `"stream":`)
}

// cri reads "TIME stdout F text", where P in place of F marks a part of a line.
func (p *parser) cri(when, rest string, w *wrapped) {
	flags, text, _ := strings.Cut(rest[len("stdout "):], " ")
	if flags != "F" && flags != "P" || readStamp(when, &p.stamp) == 0 {
		return
	}
	w.time, w.doubts = p.calendar.instant(&p.stamp)
	if w.text, w.partial = text, flags == "P"; rest[3] == 'e' {
		w.channel = 1
	}
}

// afterTag skips syslog's "host program[pid]: ". Unless the time is in syslog's own form, it takes more to be sure.
func afterTag(s string, sure bool) (message string, ok bool) {
	host, rest, _ := strings.Cut(s, " ")
	tag, message, _ := strings.Cut(rest, " ")
	if !sure && !strings.HasSuffix(tag, "]:") && tag != "kernel:" || host == "" || host[0] == '[' || levelNamed(strings.TrimSuffix(host, ":")) != 0 {
		return "", false
	}
	if !strings.HasSuffix(tag, ":") {
		// Some programs have a space in their name.
		if end := strings.Index(rest[:min(len(rest), 48)], "]: "); end > 0 {
			return rest[end+3:], true
		}
		return "", false
	}
	if levelNamed(strings.TrimSuffix(tag, ":")) != 0 {
		return "", false
	}
	if tab, escaped := strings.CutPrefix(message, "#011"); escaped {
		message = "\t" + tab
	}
	return message, true
}

// prioritised reads syslog as it is sent: <PRI> and then RFC 3164 or RFC 5424.
func (p *parser) prioritised(line string, w *wrapped) {
	c := cursor{s: line, i: 1}
	priority, n := c.digits(3)
	if n == 0 || !c.skip('>') {
		return
	}
	rest, modern := strings.CutPrefix(line[c.i:], "1 ")
	if !modern {
		if !strings.HasPrefix(rest, "<") {
			p.unwrap(rest, w)
		}
		w.level = result.SyslogLevel(priority)
		return
	}
	if readStamp(rest, &p.stamp) > 0 {
		w.time, w.doubts = p.calendar.instant(&p.stamp)
	}
	for range 5 { // the time, the host, the program, the process and the message's id
		_, rest, _ = strings.Cut(rest, " ")
	}
	for n := bracketed(rest); n > 0; n = bracketed(rest) {
		rest = rest[n:]
	}
	rest = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(rest, "-"), " "), "\ufeff")
	w.text, w.level, w.syslog = rest, result.SyslogLevel(priority), true
}
