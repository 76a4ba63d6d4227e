package logs

import (
	"strings"
	"time"
)

// parser reads the first line of a record, in whichever format it is.
type parser struct {
	calendar calendar
	stamp    stamp
	fields   fields
}

func newParser(origin *Origin) parser {
	zone := origin.Zone
	if zone == nil {
		zone = time.UTC
	}
	return parser{calendar: calendar{zone: zone, written: origin.Written}}
}

// parse fills r, which is empty, from a line that is not. Each format reports whether the line is in it.
func (p *parser) parse(line string, r *Record) {
	r.Head = line
	if !p.json(line, r) && !p.glog(line, r) && !undatedAccess(line, r) && !p.slowQuery(line, r) && !p.logfmt(line, r) && !p.text(line, r) {
		r.Message = line
	}
}

// date gives r the time of the stamp that was read last, unless it has one.
func (p *parser) date(r *Record) {
	if r.Time == 0 {
		r.Time, r.Doubts = p.calendar.instant(&p.stamp)
	}
}

// glog reads Kubernetes' "E0104 05:33:52.123456    1 file.go:12] message".
func (p *parser) glog(line string, r *Record) bool {
	if len(line) < 22 || line[5] != ' ' || line[8] != ':' || levelLettered(line[0]) == 0 {
		return false
	}
	c := cursor{s: line, i: 1}
	date, n := c.digits(4)
	_, message, found := strings.Cut(line, "] ")
	if p.stamp = (stamp{month: date / 100, day: date % 100}); n != 4 || !found || !c.skip(' ') || !p.stamp.readClock(&c) {
		return false
	}
	p.date(r)
	r.Level, r.Message, r.format = levelLettered(line[0]), message, plainText
	return true
}

// access reads what follows the time in the lines of nginx, Apache and their like: "GET /path HTTP/1.1" 200.
func access(rest string, r *Record) bool {
	if rest = trimBlanks(rest); len(rest) < 7 || rest[0] != '"' {
		return columns(rest, r)
	}
	end := strings.Index(rest[1:], `" `) + 1
	c := cursor{s: rest, i: end + 2}
	status, n := c.digits(4)
	if end == 0 || n != 3 {
		return false
	}
	r.Message, r.Route, r.Status, r.Level, r.format = rest, routeOf(rest[1:end]), status, levelOfStatus(status), closed
	return true
}

// undatedAccess reads the lines that Express and its like write by default: GET /path 200 1.2 ms - 207.
func undatedAccess(line string, r *Record) bool {
	if len(line) < len("GET / 200") || line[0] > 'Z' || !hasAnyPrefix(line, "GET /", "POST /", "PUT /", "PATCH /", "DELETE /", "HEAD /", "OPTIONS /") {
		return false
	}
	path := strings.IndexByte(line, '/')
	end := path + strings.IndexByte(line[path:], ' ')
	c := cursor{s: line, i: end + 1}
	status, n := c.digits(4)
	if end < path || n != 3 || status < 100 || status > 599 || c.i < len(line) && line[c.i] != ' ' {
		return false
	}
	r.Message, r.Route, r.Status, r.Level, r.format = line, routeOf(line[:end]), status, levelOfStatus(status), closed
	return true
}

// columns reads what follows the time in Gin's access lines: | 200 | 1.2ms | 10.0.0.1 | GET "/path".
func columns(rest string, r *Record) bool {
	if len(rest) < 7 || rest[:2] != "| " || rest[5:7] != " |" {
		return false
	}
	c := cursor{s: rest, i: 2}
	status, n := c.digits(3)
	method, path, found := strings.Cut(rest[strings.LastIndex(rest, " |")+2:], ` "`)
	if n != 3 || !found {
		return false
	}
	route := routeOf(strings.TrimSpace(method) + " " + strings.TrimSuffix(path, `"`))
	r.Message, r.Route, r.Status, r.Level, r.format = rest[2:], route, status, levelOfStatus(status), closed
	return true
}

// routeOf drops the query and the protocol from a request line.
func routeOf(request string) string {
	if i := strings.IndexByte(request, '?'); i >= 0 {
		return request[:i]
	}
	if i := strings.LastIndexByte(request, ' '); i >= 0 && strings.HasPrefix(request[i:], " HTTP/") {
		return request[:i]
	}
	return request
}
