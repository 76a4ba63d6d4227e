package logs

import (
	"strings"
)

// kind is a class of trouble.
type kind struct {
	name string
	// phrase begins the sentence that reports it. A dependency follows after link.
	phrase, link string
	// weight is how far a record of this kind explains other errors.
	weight float64
	advice string
	// signs are in lower case, and parted by |.
	signs string
}

// The weights.
const (
	// A symptom says only that a request failed.
	symptom = 0.0
	// A client's mistake is no fault of the service.
	clientFault = 0.25
	plainError  = 1.25
	defect      = 2.25
	// Trouble with a dependency may itself follow from an exhausted resource.
	dependency = 3.0
	exhaustion = 3.5
)

// kinds is in the order in which they are tried: a pool that times out is exhausted.
var kinds = []kind{
	{"out_of_memory", "Memory ran out", "", exhaustion + 0.5, "Look for a leak with a heap dump, or raise the limit.",
		"outofmemory|out of memory|heap space|heap limit|memoryerror|cannot allocate memory|oomkill|oom-kill|oom command|gc overhead limit|enomem|allocation failed|memory exhausted|内存不足|内存溢出"},
	{"disk_full", "A disk is full", "on", exhaustion + 0.5, "Free space or enlarge the volume, and find what fills it.",
		"no space left|enospc|disk full|disk is full|disk quota|not enough space|file too large|efbig|read-only file system|disk watermark|磁盘已满|磁盘空间不足"},
	{"descriptors_exhausted", "File descriptors ran out", "", exhaustion + 0.5, "Look for files or sockets that are never closed, or raise ulimit -n.",
		"too many open files|emfile|enfile|no file descriptors"},
	{"deadlock", "A deadlock", "in", exhaustion, "Take locks in one order everywhere, and keep transactions short.", "deadlock|死锁"},
	{"lock_timeout", "A wait for a lock timed out", "in", exhaustion, "Find the transaction that holds the lock.",
		"lock wait timeout|lock timeout|could not obtain lock|database is locked|lock request time out"},
	{"connection_limit", "The limit on connections was reached", "on", exhaustion, "Shrink the clients' pools, look for leaked connections, or raise the limit.",
		"too many clients|too many connections|remaining connection slots|max number of clients|worker_connections are not enough|max_connections|max_user_connections"},
	{"authentication", "Credentials were refused", "by", exhaustion, "Check whether a password, a key or a grant has changed.",
		"authentication failed|authentication required|authenticationerror|access denied for user|login failed for user|wrongpass|noauth|invalid password|no pg_hba|permission denied|eacces|认证失败"},
	{"tls", "A TLS handshake failed", "with", exhaustion, "Check the certificate's dates, names and chain.",
		"certificate|x509|sslhandshake|ssl_do_handshake|tls handshake|pkix|ssl routines|cert_|证书"},
	{"dns", "A name did not resolve", "for", dependency + 0.25, "Check the host's name and the name service.",
		"enotfound|eai_again|no such host|unknownhost|name or service not known|could not translate host|name resolution|could not be resolved|nxdomain|host not found|could not resolve host|unknown host"},
	{"connection_refused", "A connection was refused", "by", dependency + 0.25, "Check that it is running, and that it listens on that address.",
		"connection refused|econnrefused|actively refused| refused. check|no route to host|ehostunreach|network is unreachable|no live upstreams|连接被拒绝|拒绝连接"},
	{"pool_exhausted", "A pool was exhausted", "for", dependency + 0.25, "Find what holds its members for so long, or never returns them, before you enlarge it.",
		"pool exhausted|pool is exhausted|pool has been exhausted|exhausted pool|connection is not available|queuepool limit|pool is full|pool timeout|pool timed out|connection from the pool|connection from pool|" +
			"timeout exceeded when trying to connect|timeout acquiring|acquire a connection|acquire connection|acquiring a connection|rejectedexecution|max pool size|queue is full|queue full|idle object|" +
			"pool starvation|maxrequestworkers|max_children|no available connection|no connections available|no free connection|poolerror|连接池"},
	{"schema", "The database's schema does not match the code", "in", dependency, "Check whether a migration was missed or ran too early.",
		"\" does not exist|doesn't exist|no such table|no such column|unknown column|invalid column name|invalid object name|undefinedtable|undefinedcolumn"},
	{"ports_exhausted", "Local ports ran out", "for", exhaustion, "Reuse connections with keep-alive or a pool, and check that the local address exists.",
		"cannot assign requested address|eaddrnotavail|only one usage of each socket address"},
	{"read_only", "Writes went to a read-only database", "at", dependency, "Check whether it failed over, and point the writers at the primary.",
		"read-only transaction|read only replica|--read-only option|database is read-only|readonly database|notwritableprimary"},
	{"missing_code", "A class or a module is missing", "", defect + 0.25, "Check what was last deployed, and its dependencies.",
		"classnotfound|noclassdef|modulenotfound|module_not_found|no module named|cannot find module|could not load file or assembly"},
	{"client_error", "Clients sent requests that were rejected", "", clientFault, "Find the client that sends them.",
		"validation|invalid input|invalid request|bad request|badrequest|client closed|client disconnected|clientabort|client aborted|client prematurely|context canceled|token expired|expired token|jwt expired|not found|notfound|malformed|deprecat"},
	{"timeout", "A timeout", "on", dependency, "Check its health and its load, and the network to it. A longer timeout only hides the cause.",
		"timeout|timed out|timedout|time out|time-out|deadline exceeded|deadlineexceeded|did not respond|didn't respond|not responding|no response|no answer|no reply|did not answer|gave up|giving up|超时"},
	{"connection_lost", "A connection was lost", "to", dependency - 0.25, "Check whether it restarted or crashed, and the network to it.",
		"connection reset|econnreset|broken pipe|epipe|socket hang up|terminating connection|connection terminated|closed the connection|prematurely closed|gone away|lost connection|connection lost|" +
			"communications link failure|is shutting down|is starting up|connection is closed|connection closed|unexpected eof|连接断开|连接中断"},
	{"unreachable", "A connection failed", "to", dependency - 0.25, "Check that it is running, and the network to it.",
		"could not connect|cannot connect|can't connect|unable to connect|failed to connect|connection failed|connect failed|unreachable|could not reach|cannot reach|unable to reach|could not be established|failed to establish|unable to establish|无法连接|连接失败"},
	{"rate_limited", "Requests were throttled", "by", dependency - 0.25, "Send less, back off on retries, or have the quota raised.",
		"too many requests|rate limit|ratelimit|throttl|quota exceeded|status 429|http 429|code 429|answered 429|returned 429|限流"},
	{"crash", "The code crashed", "", defect + 0.75, "Fix the code at the frame that is named.",
		"panic|segfault|segmentation fault|sigsegv|core dumped|exited on signal|terminated by signal|stackoverflow|uncaughtexception"},
	{"defect", "A defect in the code", "", defect + 0.25, "Fix the code at the frame that is named, and check what was last deployed.",
		"nullpointer|nullreference|nil pointer|nil map|typeerror|referenceerror|attributeerror|keyerror|nameerror|indexerror|zerodivision|by zero|outofbounds|out of range|classcast|nosuchmethod|concurrentmodification|空指针"},
	{"dependency_error", "A dependency answered with errors", "at", defect, "Read that service's logs for the same time.",
		"upstream|downstream|circuit|service unavailable|bad gateway|responded with|returned status|answered 5|unexpected status|httpservererror|httperror"},
}

var (
	failedRequests = kind{"server_errors", "Requests fail, and no record says why", "", symptom, "Log the error where the response is made, or read the logs of what stands behind this service.", ""}
	exception      = kind{"exception", "An exception", "from", defect - 0.25, "Start at the frame that is named, and check what was last deployed.", ""}
	otherError     = kind{"error", "An error", "from", plainError, "Read its records, and check what changed when it began.", ""}
)

func mentionsAny(lower, signs string) bool {
	for sign := range strings.SplitSeq(signs, "|") {
		if strings.Contains(lower, sign) {
			return true
		}
	}
	return false
}

// kindOf goes by the innermost exception first, since the outer ones only pass it on.
func kindOf(s *specimen, c class) *kind {
	if c.route {
		return &failedRequests
	}
	for _, text := range []string{s.cause.Text, s.message} {
		lower := misleading.Replace(strings.ToLower(text))
		for i := range kinds {
			if mentionsAny(lower, kinds[i].signs) && (c.status < 500 || kinds[i].name != "dependency_error" || mentionsAny(lower, "upstream|downstream|from |call")) {
				return &kinds[i]
			}
		}
	}
	switch {
	case s.cause.Type != "" && !strings.Contains(s.cause.Text, "status code 5"):
		return &exception
	case c.status >= 500 || mentionsAny(strings.ToLower(s.message), "internal server error|request failed with status"):
		return &failedRequests
	default:
		return &otherError
	}
}

// misleading are words that hold a sign, but report a setting, a status or a pool's check of its connections.
var misleading = strings.NewReplacer("commandtimeout=", "", "gateway timeout", "", "gateway time-out", "", "validation query", "", "connection validation", "")

// Few requests can do without a store, and most can do without these others.
const (
	storeSigns      = "database|sql|postgres|maria|mongo|redis|jdbc|oracle|cassandra|hikari|psycopg| db|db-|数据库"
	peripheralSigns = "metric|telemetry|statsd|tracing|exporter|analytics|newsletter|smtp|mail|favicon"
)
