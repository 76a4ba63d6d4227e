package logs

import "perflab/analysis/result"

// levelNamed knows the names that loggers give to levels, in any case.
func levelNamed(name string) result.LogLevel {
	var lower [12]byte
	if len(name) < 3 || len(name) > len(lower) {
		return 0
	}
	for i := range len(name) {
		if lower[i] = name[i]; isUpper(name[i]) {
			lower[i] |= 0x20
		}
	}
	switch string(lower[:len(name)]) {
	case "trace", "trce", "trc", "verbose", "vrb", "finest", "finer", "silly", "跟踪":
		return result.LogTrace
	case "debug", "dbug", "debu", "dbg", "fine", "调试":
		return result.LogDebug
	case "info", "information", "inf", "notice", "note", "log", "success", "信息":
		return result.LogInfo
	case "warn", "warning", "wrn", "警告":
		return result.LogWarn
	case "error", "err", "erro", "eror", "fail", "severe", "dpanic", "错误":
		return result.LogError
	case "fatal", "fata", "ftl", "crit", "critical", "panic", "alert", "emerg", "emergency", "严重", "致命":
		return result.LogFatal
	default:
		return 0
	}
}

// levelLettered reads the single letters of glog, Android and MongoDB.
func levelLettered(letter byte) result.LogLevel {
	switch letter {
	case 'V':
		return result.LogTrace
	case 'D':
		return result.LogDebug
	case 'I':
		return result.LogInfo
	case 'W':
		return result.LogWarn
	case 'E':
		return result.LogError
	case 'F':
		return result.LogFatal
	default:
		return 0
	}
}

// levelOfField reads the value of a field: a name, a letter, a syslog priority, or a number of pino and Bunyan.
func levelOfField(value string) result.LogLevel {
	c := cursor{s: value}
	switch number, n := c.digits(3); {
	case n == 1 && number < 8:
		return result.SyslogLevel(number)
	case n == 2:
		return result.LogLevel(min(max(number/10, int(result.LogTrace)), int(result.LogFatal)))
	case len(value) == 1:
		return levelLettered(value[0])
	}
	for isLetter(c.peek(0)) || c.peek(0) >= 0x80 { // slog writes ERROR+4
		c.i++
	}
	return levelNamed(value[:c.i])
}

func levelOfStatus(status int) result.LogLevel {
	switch {
	case status >= 500:
		return result.LogError
	case status >= 400:
		return result.LogWarn
	default:
		return result.LogInfo
	}
}
