package logs

import "strings"

// A key is the words of a text, each followed by a space, with one hole in
// place of each run of values. Texts with the same key differ only in values.
const (
	hole = "\x00"
	// These lead a word that stands where values do: in quotes, or after an equals sign.
	quotedMark   = '\x01'
	assignedMark = '\x02'
	// longestText is as much of a message as decides its pattern.
	longestText = 500
)

// The classes of bytes. Those of a word are or-ed together.
const (
	letter = 1 << iota
	digit
	dot
	slash
	atSign
	beyondHex
	capital
	// boundary ends a word.
	boundary
)

var classes = func() (c [256]uint8) {
	for b := range 256 {
		switch b := byte(b); {
		case isDigit(b):
			c[b] = digit | letter
		case isLetter(b):
			if c[b] = letter; b|0x20 > 'f' {
				c[b] |= beyondHex
			}
			if isUpper(b) {
				c[b] |= capital
			}
		// From 0xE3 on begin the scripts that put no space between a word and a number.
		case b <= ' ' || b >= 0xE3 || strings.IndexByte(`=,;:()[]{}"'|<>`, b) >= 0:
			c[b] = boundary
		case b >= 0x80:
			c[b] = letter | beyondHex
		default:
			c[b] = beyondHex
		}
	}
	c['.'], c['/'], c['\\'], c['@'] = dot|beyondHex, slash|beyondHex, slash|beyondHex, atSign|beyondHex
	return c
}()

// span is a word's place in its text.
type span struct{ start, end uint16 }

func (s span) of(text string) string { return text[s.start:s.end] }

// shaper splits texts into constant words and values. It reuses its memory.
type shaper struct {
	key    []byte
	values []span
	// constants is filled only if keep is set.
	constants []span
	keep      bool
	// status is that of a server error which the text reports, as in "GET /orders 500".
	status int
}

// shape appends the words of text to the key. In a route, slashes part words too.
func (s *shaper) shape(text string, route bool) {
	s.values, s.constants, s.status = s.values[:0], s.constants[:0], 0
	var previous span
	afterValue := false
	for i := 0; i < len(text); {
		start, seen := i, classes[text[i]]
		switch {
		case text[i] >= 0xE3:
			for seen = letter | beyondHex; i < len(text) && text[i] >= 0x80; {
				i++
			}
		case seen == boundary || route && seen&slash != 0:
			i++
			continue
		default:
			stop := uint8(boundary)
			if route {
				stop |= slash
			}
			for i++; i < len(text) && classes[text[i]]&stop == 0; i++ {
				seen |= classes[text[i]]
			}
		}
		if seen&(letter|slash) == 0 {
			continue
		}
		if seen&(dot|digit|slash) == dot|digit { // a leader, as in "retrying...3"
			if n := strings.Index(text[start:i], ".."); n > 0 && !strings.ContainsAny(text[start:start+n], "0123456789") {
				i, seen = start+n, letter|beyondHex
			}
		}
		word, at := text[start:i], span{uint16(start), uint16(i)}
		value := seen&digit != 0 || isValue(word, seen, afterValue)
		if value && len(word) == 3 && word[0] == '5' && leadsStatus(previous.of(text)) && isDigit(word[1]) && isDigit(word[2]) {
			value, s.status = false, 500+int(word[1]-'0')*10+int(word[2]-'0')
		}
		if value {
			if s.values = append(s.values, at); !afterValue {
				s.key = append(s.key, hole[0], ' ')
			}
		} else {
			s.addConstant(text, at)
		}
		previous, afterValue = at, value
	}
}

func (s *shaper) addConstant(text string, at span) {
	if at.start > 0 {
		switch before := text[at.start-1]; {
		case before == '=':
			s.key = append(s.key, assignedMark)
		case (before == '"' || before == '\'') && int(at.end) < len(text) && text[at.end] == before && !strings.HasPrefix(text[at.end+1:], ":"):
			s.key = append(s.key, quotedMark)
		}
	}
	s.key = append(append(s.key, at.of(text)...), ' ')
	if s.keep {
		s.constants = append(s.constants, at)
	}
}

// isValue knows the values that have no digit.
func isValue(word string, seen uint8, afterValue bool) bool {
	switch {
	case seen&slash != 0:
		return classes[word[0]]&(slash|dot) != 0 || strings.Count(word, "/")+strings.Count(word, `\`) > 1
	case seen&dot != 0:
		// An address, a host or a file, but neither a class nor the end of a sentence.
		word = strings.TrimRight(word, ".")
		last := strings.LastIndexByte(word, '.')
		if last < 0 {
			return afterValue && isUnit(word)
		}
		return seen&atSign != 0 || seen&capital == 0 && strings.Count(word, ".") > 1 || len(word)-last <= 4 && !isUpper(word[last+1])
	case seen&beyondHex == 0 && len(word) >= 8:
		return true
	case len(word) > 7:
		return false
	case afterValue && isUnit(word):
		return true
	case len(word) == 3 && seen&capital != 0:
		c := cursor{s: word}
		return c.named(monthNames) > 0 || c.named(dayNames) > 0
	default:
		return word == "true" || word == "false" || word == "True" || word == "False"
	}
}

func isUnit(word string) bool {
	switch word {
	case "B", "bytes", "kB", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "ns", "us", "µs", "ms", "s", "sec", "secs", "min", "AM", "PM", "UTC", "GMT":
		return true
	default:
		return false
	}
}

// leadsStatus reports whether a number after this word is an HTTP status.
func leadsStatus(word string) bool {
	switch word {
	case "status", "Status", "statusCode", "StatusCode", "status_code", "http_status", "code", "HTTP", "HTTP/1.1", "HTTP/1.0", "HTTP/2.0",
		"returned", "returning", "Returning", "responded", "responding", "answered", "Completed", "状态码", "返回":
		return true
	default:
		return strings.HasPrefix(word, "/")
	}
}

func unmarked(word string) string {
	return strings.TrimLeft(word, string([]byte{quotedMark, assignedMark}))
}

func isHole(word string) bool { return word == hole }

// fits reports whether key is template with one or more words in each hole.
func fits(key, template string) bool {
	head, rest, _ := strings.Cut(template, hole)
	key, ok := strings.CutPrefix(key, head)
	for ok {
		var part string
		var more bool
		if part, rest, more = strings.Cut(rest, hole); !more {
			return len(key) > len(part) && strings.HasSuffix(key, part)
		}
		_, key, ok = strings.Cut(key, part)
	}
	return false
}
