package load

import (
	"bytes"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"perflab/analysis/result"
)

type serverTiming struct {
	name string
	span result.Span
}

// recordServerTiming reads `db;dur=53, app;desc="a, b";dur=47.2`.
func (s *shard) recordServerTiming(header []byte, a *actor) {
	const longestName, longestMillis = 40, 1e7
	var name []byte
	for separator := byte(','); len(header) > 0; {
		end := tokenEnd(header)
		token := bytes.TrimSpace(header[:end])
		if separator == ',' {
			name = token[:min(len(token), longestName)]
		} else if key, value, _ := bytes.Cut(token, []byte{'='}); bytes.EqualFold(bytes.TrimSpace(key), []byte("dur")) {
			if ms, err := strconv.ParseFloat(string(bytes.Trim(value, `" `)), 64); err == nil && ms >= 0 && ms < longestMillis && len(name) > 0 {
				s.addServerTiming(name, time.Duration(ms*float64(time.Millisecond)), a)
			}
			name = nil // only a metric's first dur counts
		}
		if end == len(header) {
			return
		}
		separator, header = header[end], header[end+1:]
	}
}

// tokenEnd finds the first comma or semicolon outside quotes.
func tokenEnd(header []byte) int {
	quoted := false
	for i := 0; i < len(header); i++ {
		switch c := header[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == ';'):
			return i
		}
	}
	return len(header)
}

func (s *shard) addServerTiming(name []byte, d time.Duration, a *actor) {
	for i := range s.timings {
		if s.timings[i].name == string(name) {
			s.timings[i].span.Add(d)
			return
		}
	}
	// A name is a token. Anything else could carry terminal escapes into a result.
	if len(s.timings) >= result.ServerTimings || bytes.ContainsFunc(name, func(r rune) bool { return !httpguts.IsTokenRune(r) }) {
		return
	}
	if a == nil || a.secrets(false).Cut(string(name)) == string(name) {
		s.timings = append(s.timings, serverTiming{name: string(name)})
		s.timings[len(s.timings)-1].span.Add(d)
	}
}
