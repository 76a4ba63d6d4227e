// Package question finds the facts and the concepts in a sentence of English or Chinese. It knows no tool and no service.
package question

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// Question is what a sentence holds. What it does not hold is zero.
type Question struct {
	Chinese bool
	// URLs and Files are in the order of baseline and candidate. Paths are those with no host to put before them.
	URLs, Paths, Files []string
	// LogFiles stand in for services.
	LogFiles, IDs []string
	PID           string
	// Latest is how many of the newest results are meant, and Kind the word for them.
	Latest int
	Kind   string

	// Past and Durations are in seconds. Moments are in RFC 3339.
	Past      float64
	Durations []float64
	Moments   []string

	// A zero that was written is kept, for the server to refuse.
	Users, Requests, Rate *float64
	Millis                float64
	Objectives            []string
	Method, Body          string
	Headers               map[string]string
	Function, Quoted      string
	// Label is the name to give a result.
	Label string

	// Forbids says that it asks for something not to be done, or for what no tool does.
	Forbids bool
	// Stray are the numbers that could not be placed, each with the word after it.
	Stray []string

	// rest is the text without the facts, and reply its last line if it has several.
	rest, reply string
}

// Read parses text. background is where a base URL and its paths may be named, and now is for times of day.
func Read(text, background string, now time.Time) *Question {
	q := &Question{rest: text}
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		q.reply = strings.TrimSpace(text[i:])
	}
	q.readRequest()
	q.rest = width.Fold.String(strings.NewReplacer("’", "'", "。", " ; ", "、", " , ").Replace(q.rest))
	q.readPlaces(background)
	q.readMoments(now)
	q.readNames()
	han := strings.Join(strings.FieldsFunc(q.rest, func(r rune) bool { return !unicode.Is(unicode.Han, r) }), "")
	// An English question may name a service in Chinese, and a Chinese one holds English terms.
	q.Chinese = han != "" && len(pattern(`\b(?:the|is|why|what|has|for|in|of|are|how|show)\b`).FindAllString(q.rest, 2)) < 2
	q.readIdioms()
	q.rest = inDigits(q.rest)
	q.readAmounts()
	q.Forbids = pattern(`\b(?:don'?t|do not|never|without|no need to|avoid|not to)\s+(?:\w+\s+){0,2}?(?:load|test|run|send|hit|stress|bench|diagnos|compar|attach|profil|stop|dump|measur|tak)` +
		`|^\W*(?:please\s+)?(?:delete|remove|drop|deploy|restart|install|open|create|write a test)\b|^\W*how (?:do|would) i (?:load|run|test|stress|bench)` +
		`|(?:不要|[^分区识级特]别|^别|不用|无需|禁止|请勿).{0,8}(?:压|测|跑|发|诊断|附加|停)|删除|重启一下`).MatchString(q.rest)
	return q
}

// NamesYAML reports whether the first file is of a kind that no recording has.
func (q *Question) NamesYAML() bool {
	return len(q.Files) > 0 && pattern(`\.ya?ml$`).MatchString(q.Files[0])
}

// MayNamePlan holds for JSON too, which may as well be a profile.
func (q *Question) MayNamePlan() bool {
	return q.NamesYAML() || len(q.Files) > 0 && pattern(`\.json$`).MatchString(q.Files[0])
}

// NamesRequests reports whether the first file is of a kind that a browser's requests or curl commands are saved in.
func (q *Question) NamesRequests() bool {
	return len(q.Files) > 0 && pattern(`\.(?:har|txt)$`).MatchString(q.Files[0])
}

// readRequest comes first, because a body or a header may hold anything.
func (q *Question) readRequest() {
	if start := strings.IndexByte(q.rest, '{'); start >= 0 {
		var body json.RawMessage
		if json.NewDecoder(strings.NewReader(q.rest[start:])).Decode(&body) == nil {
			q.Body, q.rest = string(body), q.rest[:start]+" "+q.rest[start+len(body):]
		}
	}
	q.take(`(?:\bheader|请求头|-H)\s*(?:["'“]([\w-]+):\s*([^"'”]+)["'”]|([\w-]+):\s*((?:bearer |basic )?[^\s,，]+))`, func(m []string) {
		if q.Headers == nil {
			q.Headers = map[string]string{}
		}
		q.Headers[m[1]+m[3]] = m[2] + m[4]
	})
}

func (q *Question) readPlaces(background string) {
	const (
		tail       = `[\w\-./~%?=&+:@#$,{}]*`
		extensions = `pprof|prof|pb\.gz|pb|jfr|cpuprofile|heapprofile|folded|collapsed|speedscope|hprof|hprof\.gz|json|ya?ml|har|txt|out`
	)
	var base string
	var known []string
	for line := range strings.Lines(background) {
		if url := pattern(`https?://[\w.:\[\]-]*[\w\]]`).FindString(line); url != "" {
			if paths := pattern(`\s/[\w/-]+`).FindAllString(line, -1); paths != nil {
				base, known = url, paths
			}
		}
	}
	for i, path := range known {
		// "The cpu-heavy endpoint" means /cpu-heavy, and "fast" alone is a word.
		known[i] = strings.TrimSpace(path)
		name := known[i][1:]
		q.rest = pattern(`(^|[^\w/-])`+strings.ReplaceAll(name, "-", "[- ]")+`(\s*(?:endpoint|接口|端点))`).ReplaceAllString(q.rest, "$1 /"+name+" $2")
		if strings.Contains(name, "-") {
			q.rest = pattern(`(^|[^\w/.=-])`+name+`($|[^\w.-]|\.\s|\.$)`).ReplaceAllString(q.rest, "$1 /"+name+" $2")
		}
	}
	q.take(`(^|[\s"'(])([\w./~-]+\.(?:log|jsonl|ndjson)(?:\.\d+)?(?:\.gz)?)\b`, func(m []string) { q.LogFiles = append(q.LogFiles, m[2]) })
	const host = `https?://(?:\[[\da-f:]+\])?|\blocalhost\b|\b\d+\.\d+\.\d+\.\d+|\b[a-z][\w.-]*:\d{2,5}\b|\b[\w.-]+\.(?:com|org|net|io|dev|cn|test|local|internal)/`
	q.rest = replace(q.rest, `((?:`+host+`)`+tail+`)|((?:[a-z]:\\)?[\w./\\~-]+\.(?:`+extensions+`))($|[^\w.(]|\.\s|\.$)|(^|[^\w/])(/[a-z]`+tail+`)`, func(m []string) string {
		switch place := strings.TrimRight(m[1]+m[5], ".,?:"); {
		case m[2] != "":
			q.Files = append(q.Files, m[2])
		case m[1] != "":
			q.URLs = append(q.URLs, place)
		case len(q.URLs) > 0: // a second path is on the same server
			q.URLs = append(q.URLs, pattern(`^(?:https?://)?[^/?]+`).FindString(q.URLs[0])+place)
		case slices.Contains(known, pattern(`^[^?]*`).FindString(place)):
			q.URLs = append(q.URLs, base+place)
		default:
			q.Paths = append(q.Paths, place)
		}
		return m[4] + " § " + m[3]
	})
	if len(q.URLs) == 1 && len(q.Paths) > 0 && pattern(`^(?:https?://)?[^/]+/?$`).MatchString(q.URLs[0]) { // "/a and /b on localhost:80"
		server := strings.TrimSuffix(q.URLs[0], "/")
		q.URLs = nil
		for _, path := range q.Paths {
			q.URLs = append(q.URLs, server+path)
		}
		q.Paths = nil
	}
	q.take(`(?-i:\b[a-z][2-9][a-z2-9]{4}\b)|\b(?:run|test|result|profile|one) (?:named|called) ["'“]?([\w-]+)|名为\s*["“]?([\w-]+)["”]?\s*的`, func(m []string) {
		q.IDs = append(q.IDs, cmp.Or(m[1]+m[2], m[0]))
	})
	// In "is B faster than A" the candidate comes first.
	if pattern(`§[^§]*\b(?:than|earlier|older)\b[^§]*§|§\s*(?:是否|是不是|真的)*\s*比\s*§`).MatchString(q.rest) {
		slices.Reverse(q.URLs)
		slices.Reverse(q.Files)
		slices.Reverse(q.IDs)
	}
}

func (q *Question) readNames() {
	const name = "[`\"'“]?" + `([a-z_][\w.$:/*-]*\w)`
	q.take(`(?-i:\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)s?\b)|\b(post|put|patch)(?:ing)?\s+(?:requests?|to)\b`, func(m []string) { q.Method = strings.ToUpper(m[1] + m[2]) })
	q.take(`(?:\b(?:name|call|label) it|\bsave it as|命名为)\s*`+name, func(m []string) { q.Label = m[1] })
	q.rest = replace(q.rest, `(?:\b(?:(?:who|what|functions?|code) (?:calls?|is calling)|call(?:er|ee)s of)\s+(?:the\s+)?(?:function\s+|method\s+)?|谁在?调用了?\s*)`+name+
		`|\b(?:where is|what does) `+name+`\S* call(?:ed)?\b|`+name+`\W*(?:函数|方法)?(?:的调用|是?被谁|被哪)`, func(m []string) string {
		if found := m[1] + m[2] + m[3]; !pattern(`^(?:it|that|this|them|hot\w*|top|slowest)$`).MatchString(found) {
			q.Function = found
			return " callers "
		}
		return m[0]
	})
	q.take(`\b(?:mention\w*|contain\w*|with|for|matching)\s+["“]([^"”]+)["”]|(?:包含|含有)\s*["“]([^"”]+)["”]`, func(m []string) { q.Quoted = m[1] + m[2] })
	q.rest = replace(q.rest, `(?:\b(?:pid|process(?: id)?|jvm|attach to)|进程号?)\s*(?:is|=|:|#|为|是)?\s*(\d+)\b`, func(m []string) string {
		q.PID = m[1]
		return " process "
	})
	if pattern(`^\d+$`).MatchString(q.reply) && q.Has(Capture) {
		q.PID, q.rest = q.reply, strings.TrimSuffix(strings.TrimSpace(q.rest), q.reply)
	}
}

func (q *Question) readAmounts() {
	const kinds = `((?:load )?tests?\b|runs?\b|results?\b|profiles?\b|recordings?\b|comparisons?\b|diagnos[ie]s\b|one\b|测试|压测|运行|结果|剖析|对比|诊断)`
	q.rest = replace(q.rest, `(?:(\d+)\s+)?(?:\b(?:last|latest|previous|newest|(?:most )?recent|that)\b|最近|最新|最后|刚才|上|前)的?\s*(\d+)?\s*[次个份]?的?\s*`+kinds+`|\b(?:the latest|last time)\b|上1?次`, func(m []string) string {
		q.Latest, q.Kind = int(parse(cmp.Or(m[2], m[1], "1"))), strings.ToLower(m[3])
		if m[1]+m[2] == "" && strings.HasSuffix(q.Kind, "s") && q.Kind != "diagnosis" {
			q.Latest = 0
			return " list results "
		}
		q.Kind = cmp.Or(map[string]string{"剖析": "profile", "对比": "comparison", "诊断": "diagnosis", "测试": "run", "压测": "run", "运行": "run", "结果": "result"}[q.Kind], q.Kind)
		q.Kind = strings.NewReplacer("load test", "run", "test", "run", "recording", "profile").Replace(q.Kind)
		if strings.HasPrefix(q.Kind, "profile") {
			return " profile "
		}
		return " "
	})
	q.readObjectives()
	amount := func(to **float64) func([]string) {
		return func(m []string) { *to = new(parse(strings.Join(m[1:], ""))) }
	}
	q.take(number+`\s*(?:(?:rps|qps|tps)\b|(?:requests?|reqs?|calls)?\s*(?:/|per |an? |each |every )s(?:ec(?:ond)?)?\b|[个次]?(?:请求)?(?:每|/)秒)|(?:每秒钟?(?:发送?)?|\brate(?: of)?|\b[qr]ps\s*[为=]?)\s*`+number+`\s*[个次]?(?:请求)?`, amount(&q.Rate))
	q.take(number+`[\s-]*[个名位]?\s*(?:(?:(?:concurrent|parallel|simultaneous|virtual)\s+)*(?:users?|connections?|clients?|vus?|threads?)\b|(?:concurrent|parallel)(?: requests)?|at once|at a time|并发(?:用户|连接)?|用户|连接|线程)|(?:\bconcurrency(?: of)?|并发数?|用户数)\s*[为是=:]?\s*`+number, amount(&q.Users))
	q.take(number+`\s*(?:(?:requests?|reqs?|times|calls)\b|[个次条]?\s*请求)`, amount(&q.Requests))
	// A status is no amount, and "500s" no span.
	q.rest = pattern(`(?:\b(?:http|status|code|return\w*|throw\w*|giv\w*|get\w*|see\w*|fail\w* with|these|those|many)|返回|报)\s*(?:me |an? )?[45]\d\ds?\b|\b50[0234](?:s\b|\s*(?:errors?|错误))`).ReplaceAllString(q.rest, " error ")
	q.readSpans()
	q.Stray = pattern(`\b\d+(?:\.\d+)?\s?\S{0,12}`).FindAllString(pattern(`[a-z][\w]*[-.]\d[\w.]*|[再这那跑测试做]\s*1\s*[次个]|1\s*个|\b2 (?:endpoints|urls)|2\s*个(?:接口|地址)`).ReplaceAllString(q.rest, ""), -1)
}

// take hands each match to found, and leaves a mark in its place.
func (q *Question) take(expression string, found func(groups []string)) {
	q.rest = replace(q.rest, expression, func(m []string) string {
		found(m)
		return " § "
	})
}

func replace(text, expression string, with func(groups []string) string) string {
	matches := pattern(expression).FindAllStringSubmatch(text, -1)
	return pattern(expression).ReplaceAllStringFunc(text, func(string) string {
		groups := matches[0]
		matches = matches[1:]
		return with(groups)
	})
}
