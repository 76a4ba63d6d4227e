package logs

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// fields collects what matters of a line of JSON or logfmt.
type fields struct {
	time, level, message, template string
	// nanos is the fraction of time, where that is a field of its own.
	nanos                         string
	failure, kind, stack          string
	status, request, method, path string
}

// slot is where the value of a key belongs, or nil. It knows zap, slog, logrus, zerolog,
// pino, winston, Serilog, .NET, Logstash, ECS, Python, OpenTelemetry, Log4j 2, Cloud Logging and journald.
func (f *fields) slot(key string) *string {
	switch key {
	case "time", "ts", "timestamp", "@timestamp", "@t", "Timestamp", "asctime", "datetime", "date", "t", "t.$date", "timeMillis",
		"time_local", "time_iso8601", "__REALTIME_TIMESTAMP", "instant.epochSecond", "timeUnixNano":
		return &f.time
	case "instant.nanoOfSecond":
		return &f.nanos
	case "level", "lvl", "severity", "@l", "Level", "LogLevel", "log.level", "levelname", "level_name", "severity_text", "severityText", "SeverityText", "PRIORITY", "s", "error_severity":
		return &f.level
	case "msg", "message", "@m", "Message", "RenderedMessage", "MESSAGE", "textPayload", "jsonPayload.message", "jsonPayload.msg":
		return &f.message
	case "@mt", "MessageTemplate", "event", "body", "Body":
		return &f.template
	case "err", "error", "Error", "cause", "err.message", "error.message", "exception.message", "thrown.message":
		return &f.failure
	case "err.type", "error.type", "error.name", "exception.type", "thrown.name":
		return &f.kind
	case "@x", "exception", "Exception", "stack", "stacktrace", "stack_trace", "exc_info", "traceback",
		"err.stack", "error.stack", "error.stack_trace", "exception.stacktrace", "thrown.extendedStackTrace":
		return &f.stack
	case "status", "statusCode", "status_code", "StatusCode", "http_status", "res.statusCode", "http.status_code", "http.response.status_code", "httpRequest.status":
		return &f.status
	case "request":
		return &f.request
	case "method", "request_method":
		return &f.method
	case "path", "uri", "request_uri", "url":
		return &f.path
	default:
		return nil
	}
}

func (f *fields) take(prefix string, object gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		if prefix != "" {
			name = prefix + "." + name
		}
		if value.Type == gjson.JSON {
			switch name {
			case "log", "err", "error", "exception", "thrown", "res", "http", "http.response", "t", "instant", "jsonPayload", "httpRequest":
				f.take(name, value)
			}
		} else if slot := f.slot(name); slot != nil && *slot == "" && value.Type != gjson.Null {
			if *slot = value.Str; value.Type == gjson.Number {
				*slot = value.Raw
			}
		}
		return true
	})
}

func (p *parser) json(line string, r *Record) bool {
	if line[0] != '{' || !strings.HasPrefix(trimBlanks(line[1:]), `"`) {
		return false
	}
	f := &p.fields
	*f = fields{}
	f.take("", gjson.Result{Type: gjson.JSON, Raw: line})
	if f.message == "" {
		f.message = render(f.template, line)
	}
	if f.level == "" && strings.Contains(line, `"@t"`) { // Serilog leaves out the commonest level
		f.level = "info"
	}
	p.fill(r)
	return true
}

// render fills the holes of a Serilog template with the line's properties.
func render(template, line string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(template, "{")
		hole, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			if out.Len() == 0 {
				return template
			}
			return out.String() + template
		}
		name, _, _ := strings.Cut(strings.TrimLeft(hole, "@$"), ":")
		value := gjson.Get(line, gjson.Escape(name))
		if !value.Exists() {
			value = gjson.Get(line, "Properties."+gjson.Escape(name))
		}
		out.WriteString(before + cmp.Or(value.Str, value.Raw, "{"+hole+"}"))
		if template = after; out.Len() > longestLine {
			return out.String()
		}
	}
}

func (p *parser) logfmt(line string, r *Record) bool {
	key, _, _ := strings.Cut(line[:min(len(line), 24)], "=")
	if len(key) >= min(len(line), 24) || strings.ContainsAny(key, " [\t") {
		return false
	}
	f := &p.fields
	*f = fields{}
	for rest := line; rest != ""; {
		var value string
		key, value, rest = nextPair(rest)
		if slot := f.slot(key); slot != nil && *slot == "" {
			*slot = unquote(value)
		}
	}
	if f.time == "" && f.level == "" && f.message == "" {
		return false
	}
	p.fill(r)
	return true
}

// nextPair leaves a value in its quotes.
func nextPair(s string) (key, value, rest string) {
	i := 0
	for i < len(s) && s[i] != '=' && s[i] != ' ' {
		i++
	}
	if key, s = s[:i], s[i:]; !strings.HasPrefix(s, `="`) {
		value, rest, _ = strings.Cut(s, " ")
		return key, strings.TrimPrefix(value, "="), rest
	}
	for i = 2; i < len(s) && s[i] != '"'; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	i = min(i+1, len(s))
	return key, s[1:i], s[i:]
}

func unquote(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	if strings.IndexByte(value, '\\') >= 0 {
		if text, err := strconv.Unquote(value); err == nil {
			return text
		}
	}
	return strings.TrimSuffix(value[1:], `"`)
}

// fill makes a record of the fields.
func (p *parser) fill(r *Record) {
	f := &p.fields
	if strings.IndexByte(f.time, 'e') > 0 { // 1.677223256169e9
		if number, err := strconv.ParseFloat(f.time, 64); err == nil {
			f.time = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	if n := len(f.nanos); n > 0 && n <= 9 {
		f.time += "." + "000000000"[n:] + f.nanos
	}
	if readStamp(f.time, &p.stamp) > 0 {
		p.date(r)
	}
	r.Level, r.format = levelOfField(f.level), closed
	if len(f.status) == 3 {
		r.Status, _ = strconv.Atoi(f.status) // a word such as "bad" is no status
	}
	r.Message, r.Detail, _ = strings.Cut(strings.Trim(f.message, "\r\n"), "\n")
	if r.Message = strings.TrimSuffix(r.Message, "\r"); r.Level == 0 && r.Message != "" {
		// A shipper such as Filebeat puts the whole line into the message.
		if inner := (Record{}); p.text(r.Message, &inner) && inner.Level != 0 {
			r.Level, r.Message, r.Route, r.Status = inner.Level, inner.Message, inner.Route, max(inner.Status, r.Status)
		}
	}
	if r.Message == "" && r.Status > 0 {
		r.Route = routeOf(cmp.Or(f.request, strings.TrimSpace(f.method+" "+f.path)))
	}
	if r.Level == 0 && r.Status > 0 {
		r.Level = levelOfStatus(r.Status)
	}
	if f.failure != "" || f.stack != "" {
		r.Detail = strings.TrimSpace(f.trouble() + "\n" + r.Detail)
	}
	if r.Message == "" {
		r.Message = r.Head
	}
}

// trouble is the error and its stack, with the error's text once.
func (f *fields) trouble() string {
	if first, _, _ := strings.Cut(f.stack, "\n"); f.failure == "" || strings.Contains(f.stack, f.failure) || exceptionType(first) != "" && f.kind != "" {
		return f.stack
	}
	if f.kind != "" {
		return f.kind + ": " + f.failure + "\n" + f.stack
	}
	return errorField + f.failure + "\n" + f.stack
}

// errorField leads the text of an error that has no type, in a record's detail.
const errorField = "error: "

// slowQuery reads the line that starts a record of MySQL's and MariaDB's slow log. finishSlowQuery reads the rest.
func (p *parser) slowQuery(line string, r *Record) bool {
	if line[0] != '#' || !hasAnyPrefix(line, "# Time: ", "# User@Host: ") {
		return false
	}
	if readStamp(strings.TrimPrefix(line, "# Time: "), &p.stamp) > 0 {
		p.date(r)
	}
	r.Message, r.Level, r.format = line, result.LogInfo, slowQuery
	return true
}

// finishSlowQuery words the record as PostgreSQL would.
func (p *parser) finishSlowQuery(r *Record) {
	var seconds float64
	var statement []string
	for line := range strings.Lines(r.Detail) {
		line = strings.TrimSpace(line)
		if rest, ok := strings.CutPrefix(line, "# Query_time: "); ok {
			number, _, _ := strings.Cut(rest, " ")
			seconds, _ = strconv.ParseFloat(number, 64) // one that cannot be read counts for nothing
		} else if rest, ok := strings.CutPrefix(line, "SET timestamp="); ok {
			if readStamp(rest, &p.stamp) > 0 && (r.Time == 0 || r.Doubts != 0) {
				r.Time, r.Doubts = p.calendar.instant(&p.stamp)
			}
			statement = nil
		} else if strings.HasSuffix(line, " started with:") { // the server's greeting after a restart
			break
		} else if !strings.HasPrefix(line, "#") {
			statement = append(statement, line)
		}
	}
	r.Message, r.Detail = "duration: "+strconv.FormatFloat(1000*seconds, 'f', 3, 64)+" ms  statement: "+strings.Join(statement, " "), ""
}
