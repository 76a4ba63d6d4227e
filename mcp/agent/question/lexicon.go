package question

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Concept is what a group of synonyms means. A question and a tool match by the concepts that they share.
type Concept string

// The concepts that are asked for by name.
const (
	Cause   Concept = "cause"
	Capture Concept = "capture"
	Compare Concept = "compare"
	Dry     Concept = "dry"
	Import  Concept = "import"
	List    Concept = "list"
	Profile Concept = "profile"
	Stop    Concept = "stop"
	Wait    Concept = "wait"
)

// lexicon holds general words only. Terms are parted by |, and one that ends in * is the start of a word.
var lexicon = []struct {
	concept Concept
	terms   string
	// implies is what has to be found out first.
	implies Concept
}{
	{"measure", "load test*|loadtest*|stress*|bench*|measur*|how fast|how quick*|throughput|latency|p90|p95|p99|response time*|performance|perform|speed of|under load|under pressure|traffic at|a baseline for|hit|hammer*|send|fire|blast|put load|压测|压一|压力测试|负载|性能|测量|测一|测下|吞吐|延迟|响应时间|多快|发送", ""},
	{"test", "test|testing|测试", ""},
	{Compare, "compar*|versus|vs|faster|slower|quicker|better|worse|differ*|diff|regress*|grew|beat*|比较|对比|相比|更快|更慢|哪个快|哪个好|区别|差异|退化|回归|变慢|比", ""},
	{Cause, "why|diagnos*|cause*|reason*|bottleneck*|wrong|investigat*|troubleshoot*|explain*|what makes|limiting|holding|为什么|为何|为啥|原因|根因|诊断|瓶颈|排查|怎么回事|怎么了", ""},
	{"capacity", "capacity|max|maximum|highest|peak|sustain*|can take|can handle|how much load|how much traffic|how many requests|how many rps|breaking point|ceiling|what rate|at what load|how far|容量|最多|最大|最高|极限|上限|扛|承受|支撑", ""},
	{"incident", "log|logs|logged|error*|fail*|exception*|crash*|broke|broken|down|outage*|incident*|timeout*|timing out|time out|times out|off with|health*|wrong|happen*|problem*|issue*|trouble|going on|up with|ok|okay|not working|怎么样|情况|5xx|500*|502*|503*|504*|日志|错误|报错|失败|异常|故障|超时|崩溃|挂了|问题|出错|正常|健康", ""},
	{"service", "services|哪些服务|什么服务|所有服务|服务列表|的服务", ""},
	{List, "list|which services|what services|which jvms|what jvms|are there|available|history|so far|show all|show my|earlier tests|earlier runs|all results|what tests|which tests|列出|列表|哪些|所有|历史", ""},
	{"result", "result*|runs|tests|结果|记录", ""},
	{"report", "report*|write up|writeup|export*|summar*|报告|导出|汇总|总结", ""},
	{Stop, "stop|cancel*|abort*|halt|kill|terminate|停止|停掉|停下|取消|中止|终止", ""},
	{"again", "rerun*|re run|again|repeat*|redo|retest*|once more|fix help*|change help*|fix work*|change work*|重跑|重新|再跑|再测|再来|重复|再运行", ""},
	{"status", "status|progress|finished|done|show|details|how did|状态|进度|完成|跑完|详情|查看", ""},
	{Wait, "wait*|等待|等到|等它", ""},
	{"analyse", "analy*|interpret*|findings|why|explain*|分析|解读|为什么", ""},
	{"improve", "optimi*|suggest*|improv*|recommend*|advice|advise|speed up|make it faster|tune|to fix|i fix|we fix|优化|建议|改进|提升|加速", Cause},
	{"slow", "slow|slowly|slowness|sluggish|lag|lags|laggy|lagging|tail|so long|too long|ages|forever|hang|hangs|hanging|stall*|freez*|crawl*|慢|卡顿", Cause},
	{"starvation", "starv*|thread pool*|threadpool*|pool|queue*|queuing|线程池|饥饿|排队|连接池", Cause},
	{"memory", "memory|gc|garbage|leak*|内存|垃圾回收|泄漏|泄露", Cause},
	{Profile, "profil*|hotspot*|hot spot*|hot|hottest|function*|methods|cpu time|burning cpu|burns cpu|flame*|热点|函数|剖析|火焰图|耗时|画像", ""},
	{Capture, "captur*|attach*|record|running jvm*|running java|running program|running process|running app*|jvm*|jar|process*|pid|dump|附加|挂载|采集|抓取|录制|进程|正在运行|转储", ""},
	{"prepare", "prepar*|start up|startup|from the start|from its start|launch*|boot*|arguments|flags|command line|not running|启动|参数|准备", ""},
	{Import, "import*|convert*|导入|转换", ""},
	{Dry, "dry|dryrun|try out|each step once|试运行|试跑|空跑|演练|预演", ""},
	{"hotspots", "hotspot*|hot spot*|hot|hottest|热点", ""},
	{"callers", "caller*|callee*|who calls|what calls|calls|calling|called from|called by|调用", ""},
	{"allocations", "alloc*|分配", ""},
	{"locks", "lock|locks|locking|contention|contended|mutex*|锁", ""},
	{"io", "io|i o|socket*|读写", ""},
	{"sql", "sql|jdbc|query|queries|statement*|查询|语句", ""},
	{"leaks", "leak*|heap|retain*|holds on to|holding on to|泄漏|泄露|堆", ""},
	{"jvm", "jvm*|java|kotlin|scala|spring|jar", ""},
	{"node", "node|nodejs|javascript|typescript", ""},
	{"golang", "golang|go program*|go service*|go server*|go app*|go binary|go test*|go 程序|go 服务", ""},
	{"mean", "mean|average|平均", ""},
	{"median", "p50|median|中位", ""},
	{"rps", "rps|qps|throughput|吞吐", ""},
}

// Concepts finds those of a text, or of an identifier such as a tool's name.
func Concepts(text string) (found []Concept) {
	words := spaced(text)
	for _, entry := range lexicon {
		for term := range strings.SplitSeq(entry.terms, "|") {
			if holds(words, term) {
				found = append(found, entry.concept)
				break
			}
		}
	}
	return found
}

// Concepts are those that the question names.
func (q *Question) Concepts() []Concept { return Concepts(q.rest) }

// Implied are those that it needs without naming them: whether a pool starves takes a diagnosis.
func (q *Question) Implied() (implied []Concept) {
	named := q.Concepts()
	for _, entry := range lexicon {
		if entry.implies != "" && slices.Contains(named, entry.concept) && !slices.Contains(named, entry.implies) && !slices.Contains(implied, entry.implies) {
			implied = append(implied, entry.implies)
		}
	}
	return implied
}

// Has reports whether the question names the concept.
func (q *Question) Has(concept Concept) bool { return slices.Contains(q.Concepts(), concept) }

// Means reports whether the question holds a value of an enum, or a synonym of it.
func (q *Question) Means(value string) bool {
	switch value {
	case "go": // mostly a verb
		return q.Has("golang")
	case "p50":
		return q.Has("median")
	}
	return q.Says(value) || q.Has(Concept(value))
}

// Says reports whether the question holds these words, however they are joined.
func (q *Question) Says(words string) bool {
	term := strings.TrimSpace(spaced(words))
	return term != "" && holds(spaced(q.rest), term)
}

func holds(words, term string) bool {
	if start, ok := strings.CutSuffix(term, "*"); ok {
		return strings.Contains(words, " "+start)
	} else if term[len(term)-1] >= 0x80 { // Chinese has no spaces to go by
		return strings.Contains(words, term)
	}
	return strings.Contains(words, " "+term+" ")
}

// spaced gives the words in lower case, each between single spaces. It parts camelCase, and Chinese from Latin.
func spaced(text string) string {
	var b strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsLower(last) && unicode.IsUpper(r) || unicode.Is(unicode.Han, r) != unicode.Is(unicode.Han, last) {
			b.WriteByte(' ')
		}
		if last = r; !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return " " + strings.Join(strings.Fields(b.String()), " ") + " "
}

var compiled sync.Map

// pattern compiles on first use, so that other commands do not pay for it at start-up. It ignores case.
func pattern(expression string) *regexp.Regexp {
	known, ok := compiled.Load(expression)
	if !ok {
		known, _ = compiled.LoadOrStore(expression, regexp.MustCompile("(?i)"+expression))
	}
	return known.(*regexp.Regexp)
}
