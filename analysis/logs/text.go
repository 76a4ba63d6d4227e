package logs

import (
	"strings"

	"perflab/analysis/result"
)

// Loggers lay out their text in countless ways, but all put a time, a level
// and some context before the message. So the header is read word by word,
// until a word comes that belongs to a sentence.

// text reads Log4j, Logback, Python, .NET, PostgreSQL, nginx, Apache and their like.
func (p *parser) text(line string, r *Record) bool {
	const mostWords, mostBeforeTime = 12, 6
	message, timed, plainWords := line, false, 0
	rest := line
	for n := 0; n < mostWords && (!timed || r.Level == 0); n++ {
		if rest = skipSeparators(rest); rest == "" || !timed && n > mostBeforeTime {
			break
		}
		// A second time is part of the header, unless it may be a number or follows a word of the message.
		if after, found := p.timeAt(rest); found && (!timed || plainWords == 0 && p.stamp.month > 0) {
			if p.date(r); access(after, r) {
				return true
			}
			rest, message, timed = after, after, true
			continue
		}
		word, after := nextWord(rest)
		if r.Level == 0 {
			if timed && isAddendum(word, after) {
				r.Message, r.format = rest, addendum
				return true
			}
			first := n == 0 || len(rest) == len(skipSeparators(message))
			if level, apart := levelAt(word, after, first, timed); level != 0 {
				if r.Level = level; !apart {
					break
				}
				rest, message = after, after
				continue
			}
		}
		if isPlain(word) {
			if plainWords++; (plainWords > 1 || isUpper(word[0])) && !hasAnyPrefix(after, " - ", " | ", "|") {
				break
			}
		}
		rest = after
	}
	if !timed && r.Level == 0 {
		return false
	}
	if r.Level == 0 && strings.HasPrefix(message, " # ") { // Redis
		r.Level, message = result.LogWarn, message[2:]
	}
	r.Message, r.format = skipContext(message), plainText
	return true
}

// timeAt reads a time, which may stand in brackets, alone or with more.
func (p *parser) timeAt(s string) (rest string, found bool) {
	if s[0] == '[' {
		s = s[1:]
	}
	n := readStamp(s, &p.stamp)
	if n == 0 {
		return "", false
	}
	return strings.TrimPrefix(s[n:], "]"), true
}

func skipSeparators(s string) string {
	for s != "" && (isBlank(s[0]) || s[0] == '|' || s[0] == ',' || s[0] == ':' || s[0] == ']') {
		s = s[1:]
	}
	return s
}

// nextWord takes a group in brackets whole.
func nextWord(s string) (word, rest string) {
	if n := bracketed(s); n > 0 {
		return s[:n], s[n:]
	}
	letters := true
	for i := range len(s) {
		c := s[i]
		// A colon ends ERROR:root:message, but not an address.
		if i > 0 && (isBlank(c) || c == '|' || letters && (c == ':' || c == ']' || c == '[' && isUpper(s[i-1]))) {
			return s[:i], s[i:]
		}
		letters = letters && (isLetter(c) || c >= 0x80)
	}
	return s, ""
}

// bracketed is the length of the group in brackets that s starts with, or zero.
func bracketed(s string) int {
	const longest = 300
	if strings.HasPrefix(s, "【") {
		if end := strings.Index(s, "】"); end > 0 {
			return end + len("】")
		}
	}
	if s == "" || s[0] != '[' {
		return 0
	}
	depth := 0
	for i := range min(len(s), longest) {
		switch s[i] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// levelAt reads a word of the header as a level. One in small letters counts only where a sentence would not have it.
// apart is false for a word that also begins the message, as in "Error reading file".
func levelAt(word, after string, first, timed bool) (level result.LogLevel, apart bool) {
	if word[0] == '[' || strings.HasPrefix(word, "【") {
		inner := strings.Trim(word, "[] 【】")
		return levelNamed(inner[strings.LastIndexByte(inner, ':')+1:]), true // Apache writes [module:level]
	}
	if len(word) == 1 && timed && !first {
		return levelLettered(word[0]), true
	}
	if n := len(word) - 1; word[n] == ':' && timed && n > 0 && isUpper(word[n-1]) { // Monolog writes channel.LEVEL:
		return levelNamed(word[strings.LastIndexByte(word, '.')+1 : n]), true
	}
	level = levelNamed(word)
	if level == 0 || isUpper(word[len(word)-1]) || word[0] >= 0x80 {
		return level, true
	}
	if !first {
		return 0, false
	}
	if hasAnyPrefix(after, ":", "\t", "|", "]", "  ", " |", " [", " - ") {
		return level, true
	}
	if !timed || len(word) < 4 || level == result.LogInfo && !strings.EqualFold(word, "info") {
		return 0, false
	}
	return level, !isUpper(word[0])
}

// isAddendum knows the lines that PostgreSQL adds to a record, each under a header of its own.
func isAddendum(word, after string) bool {
	switch word {
	case "DETAIL", "HINT", "STATEMENT", "CONTEXT", "QUERY", "LOCATION":
		return strings.HasPrefix(after, ":  ")
	default:
		return false
	}
}

// isPlain reports whether a word could be one of a sentence.
func isPlain(word string) bool {
	small := false
	for i := range len(word) {
		if c := word[i]; !isLetter(c) && c != '\'' && c < 0x80 {
			return false
		}
		small = small || !isUpper(word[i])
	}
	return small
}

// skipContext drops the thread, the process and the logger, which stand between the level and the message.
func skipContext(s string) string {
	const most = 8
	if rest, tight := strings.CutPrefix(s, ":"); tight { // Python's LEVEL:logger:message
		if logger, message, found := strings.Cut(rest, ":"); found && !strings.Contains(logger, " ") {
			return message
		}
	}
	s = skipSeparators(s)
	for range most {
		n := contextLength(s)
		rest := skipSeparators(s[n:])
		if n == 0 || rest == "" && !isCategory(s) {
			break
		}
		if hasAnyPrefix(s[n:], " - ", " : ", ": ") && s[0] != '[' && !isDigit(s[0]) { // the logger comes last
			return strings.TrimPrefix(rest, "- ")
		}
		s = rest
	}
	return s
}

// contextLength is that of the piece of context that s starts with, or zero.
func contextLength(s string) int {
	if n := bracketed(s); n > 0 {
		return n
	}
	n, dotted, numeric := 0, false, true
	for ; n < len(s) && !isBlank(s[n]) && s[n] != '|'; n++ {
		c := s[n]
		dotted = dotted || c == '.' && n+1 < len(s) && isLetter(s[n+1])
		numeric = numeric && (isDigit(c) || c == '#' || c == '*' || c == ':' || c == '-')
	}
	if n == 0 {
		return 0
	}
	word, after := s[:n], s[n:]
	switch {
	case numeric && (!isDigit(word[0]) || word[n-1] == ':' || hasAnyPrefix(after, " ---", " [")): // a dash, or nginx's 12#12: *5
		return n
	case hasAnyPrefix(after, " - ", "|", " | "):
		return n
	case word[0] == '(' && word[n-1] == ')', isCategory(word):
		return n
	case dotted && word[n-1] == ':' && exceptionType(word) == "":
		return n - 1
	case dotted && (hasAnyPrefix(after, "\t", " [") || strings.HasPrefix(after, " (") && strings.Contains(after[:min(len(after), 60)], ") - ") || strings.HasPrefix(trimBlanks(after), ": ")):
		return n
	default:
		return 0
	}
}

// isCategory knows .NET's Name.Of.Logger[12].
func isCategory(word string) bool {
	open := strings.LastIndexByte(word, '[')
	return open > 0 && word[len(word)-1] == ']' && isUpper(word[0]) && isDigit(word[open+1]) && !strings.Contains(word, " ")
}
