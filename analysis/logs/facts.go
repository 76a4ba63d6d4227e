package logs

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// The patterns compile on first use, because most commands never need them.
func lazy(patterns ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, pattern := range patterns {
			compiled = append(compiled, regexp.MustCompile(pattern))
		}
		return compiled
	})
}

const (
	amount = `(\d[\d,]*(?:\.\d+)?) ?(milliseconds?\b|millis\b|msecs?\b|ms\b|seconds?\b|secs?\b|s\b|minutes?\b|mins?\b|m\b|毫秒|秒|分钟)`
	// host has something that a word of a sentence lacks.
	host = `((?:\[[0-9a-f:]+\]|[a-z0-9]+(?:[._-][a-z0-9]+)+)(?::\d{2,5}\b)?|[a-z]\w*:\d{2,5}\b|[a-z]+\d\w*)`
)

// In each list the surest pattern comes first.
var (
	durations = lazy(
		// Go's 1m30s, and .NET's 00:00:30, which only its place tells from a time of day.
		`(?i)(?:after|within|timeout|exceed\w*|waited|elapsed|duration|took)[ a-z"=:(']{0,12}?\b(\d+m\d+(?:\.\d+)?s)\b()`,
		`(?i)(?:after|within|timeout(?: of)?|waited|elapsed|duration|took)[ "=:(']{1,4}(00:[0-5]\d:[0-5]\d(?:\.\d+)?)()`,
		`(?i)(?:after|within|timeout|timed out|exceed\w*|waited|waiting|for|of|in|超时)\D{0,12}?`+amount,
		`(?i)(?:timeout|elapsed|duration|took|latency|wait\w*?)[_.]?(ms|millis|s|sec|seconds)"?\s*[=:]\s*"?(\d+(?:\.\d+)?)`,
		`(?i)\b(?:elapsed|duration|took|latency)"?\s*[=:]\s*"?`+amount,
		`(?i)\b`+amount,
		`(?i)timeout(?:=| )['"]?(\d{1,3}(?:\.\d+)?)\b()`,
	)
	dependencies = lazy(
		`(?i)upstream: "\w+://([^/"]+)`,
		`(?i)(?:server|data source)=(?:tcp:)?([\w.-]+),(\d{2,5})\b`,
		`(?i)(?:server at |host=)["']?([\w.-]+)["']?(?: \([^)]*\))?[,)( ]+port[ =](\d+)`,
		`(?i)(?:ECONN\w+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|dial tcp:?(?: lookup)?|UnknownHostException:|host name|->) ?"?(`+host[1:len(host)-1]+`|[a-z]+)`,
		`(?i)\b(?:on|to|at|with|against|from|for|calling|reach|reaching|contacting|host|server|database|upstream|node|replica|primary|broker)[ :=]+["'(\[/]?(?:\w+://(?:[^@/\s]+@)?)?`+host,
		`(?i)\b(?:db_?host|db|dependency|upstream|peer|target|endpoint|addr|address|server|backend)"?\s*[=:]\s*"?(?:\w+://(?:[^@/\s]+@)?|tcp:)?([\w.-]+(?::\d+)?)`,
		`(?i)\w://(?:[^@/\s]+@)?([\w.-]+(?::\d+)?)`,
		`(?i)(?:^|[^\w.])([a-z][\w.-]+:\d{2,5}|\d+\.\d+\.\d+\.\d+(?::\d{2,5})?)\b`,
		`(?i)\b([a-z][a-z0-9]*(?:-[a-z0-9]+)*-[a-z]*\d+[a-z]?)\b`,
	)
	hostFields = lazy(`\bhost"?[=:]\s*"?([\w.-]+(?::\d+)?)`)
	notHosts   = lazy(`(?i)^(?:[\d.,-]+[a-z]{0,7}|[\d:-]+|v\d+|(?:order|user|req|request|txn|job|id|thread|exec|worker|task|utf|sha)[_-]?\d.*|.*-(?:exec|thread)-\d+|[0-9a-f-]{12,}|.*\.(?:js|go|py|java|cs|ts|rb|c|php)(?::\d+)?|(?:java|javax|org|com|sun|system|node)[.:].*|time-out|read-only|(?:scram|hmac)-sha-?\d+.*|aes-?\d{3}.*|tlsv?1[\d.]*|md5|x509|iso-8859-\d+)$`, `^\d+\.\d+\.\d+\.\d+`)
	// notPeers are links to documentation, networks and clients.
	notPeers = lazy(`(?i)(?:see|details|documentation|information|error at)[\w: ]{0,12}https?://\S+|\b\d+(?:\.\d+){3}/\d\d\b|(?:client|serving):? [\d.:]+`)
	traces   = lazy(
		`(?i)\b00-([0-9a-f]{32})-[0-9a-f]{16}`,
		`(?i)(?:trace[_.-]?id|"@tr|\btrace)"?\s*[=:]\s*"?([\w-]{6,64})`,
		`(?i)(?:correlation|request|req)[_.-]?id"?\s*[=:]\s*"?([\w-]{8,64})`,
		`[\[,]([0-9a-f]{32}|[0-9a-f]{16})[,-][0-9a-f]{16}[\],]`,
	)
	errorCodes = lazy(`\b(E[A-Z]{4,12}|ORA-\d+|SQLSTATE[ \[]?\w{5})\b`)
)

// facts are what a record says of its trouble.
type facts struct {
	errorType, dependency, trace string
	duration                     result.Seconds
}

func factsOf(s *specimen, k *kind) facts {
	all := []string{mask.Prose(s.cause.Text), mask.Prose(s.message), mask.Prose(s.detail), mask.Prose(fieldsOf(s))}
	said := all[:2]
	f := facts{errorType: s.cause.Type, trace: find(traces(), []string{s.head, s.detail}, func(m []string) string { return m[1] })}
	if code := find(errorCodes(), said, func(m []string) string { return strings.TrimPrefix(m[1], "ERROR") }); f.errorType == "" || f.errorType == "Error" && code != "" {
		f.errorType = code
	}
	if k.link != "" {
		// The message is searched in every way before the fields are, which also name the service's own host.
		for i, text := range all {
			all[i] = notPeers()[0].ReplaceAllString(text, "")
		}
		if f.dependency = find(dependencies(), all[:3], hostOf); f.dependency == "" {
			f.dependency = find(dependencies()[5:6], all[3:], hostOf)
		}
		if f.dependency == "" && mentionsAny(strings.ToLower(s.message), storeSigns) {
			f.dependency = find(hostFields(), all[3:], hostOf)
		}
	}
	if k.name == "timeout" || k.name == "pool_exhausted" || k.name == "lock_timeout" || k.name == "unreachable" || k == &otherError {
		if f.duration = find(durations(), said, durationOf); f.duration == 0 {
			f.duration = find(durations()[:5], all[2:], durationOf)
		}
	}
	return f
}

// fieldsOf is the whole line, if it may hold fields that its message does not.
func fieldsOf(s *specimen) string {
	if strings.HasSuffix(s.head, s.message) {
		return ""
	}
	return s.head
}

func withoutFrames(detail string) string {
	var kept strings.Builder
	for line := range strings.Lines(detail) {
		if text := strings.TrimSpace(line); text != "" && !isFrame(text) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// find gives the first value that read makes of a match, trying each pattern on every text before the next.
func find[T comparable](patterns []*regexp.Regexp, texts []string, read func(match []string) T) (none T) {
	for _, pattern := range patterns {
		for _, text := range texts {
			for _, match := range pattern.FindAllStringSubmatch(text, 8) {
				if value := read(match); value != none {
					return value
				}
			}
		}
	}
	return none
}

func hostOf(match []string) string {
	if notHosts()[0].MatchString(match[1]) && !notHosts()[1].MatchString(match[1]) {
		return ""
	}
	return result.Clip(strings.Join(match[1:], ":"), 100)
}

func durationOf(match []string) result.Seconds {
	number, unit := match[1], strings.ToLower(match[2])
	if clock, found := strings.CutPrefix(number, "00:"); found {
		number = strings.Replace(clock, ":", "m", 1) + "s"
	}
	if d, err := time.ParseDuration(number); err == nil && unit == "" && d < 24*time.Hour {
		return result.Seconds(d.Seconds())
	}
	if !isDigit(number[0]) {
		number, unit = unit, strings.ToLower(number)
	}
	value, _ := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64) // the pattern took only digits
	switch {
	case hasAnyPrefix(unit, "ms", "mil", "毫"):
		value /= 1000
	case hasAnyPrefix(unit, "m", "分"):
		value *= 60
	}
	if value > 1e6 {
		return 0
	}
	return result.Seconds(value)
}

func spokenDuration(s result.Seconds) string {
	switch {
	case s < 1:
		return strconv.FormatFloat(result.Round(1000*float64(s)), 'f', -1, 64) + " milliseconds"
	case s == 1:
		return "1 second"
	default:
		return strings.TrimSuffix(result.FormatSeconds(s), "s") + "seconds"
	}
}

// zoneName names the zone in force at a time.
func zoneName(zone *time.Location, at Instant) string {
	if zone == nil {
		return "UTC"
	}
	if zone.String() != "Local" {
		return zone.String()
	}
	if local := at.Time().In(zone); local.Format("MST") != "UTC" {
		return local.Format("MST (-07:00)")
	}
	return "UTC"
}
