package logs

import (
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// shape is the records with one key.
type shape struct {
	// key starts with a word that holds the class.
	key string
	class
	history
	// text is what the first record's key was made of. It had values, and varied marks those that have differed since.
	text   string
	values []span
	varied uint64
	// widest is the most words of any key that was merged into this one, and zero if none was.
	widest int
	// peers tell apart errors that read alike, but come from different dependencies.
	peers []*peer
}

// class is what records must share to be one pattern, beside their words.
type class struct {
	level  result.LogLevel
	status int
	route  bool
}

type peer struct {
	name string
	history
}

// mostPeers is where values stop looking like dependencies, and look like clients.
const mostPeers = 12

// compare notes which values of text differ from the first record's.
func (s *shape) compare(text string, values []span) {
	if len(values) != len(s.values) || len(values) > 64 {
		s.varied = ^uint64(0)
	}
	if s.varied == ^uint64(0) {
		return
	}
	for i, value := range values {
		if s.varied&(1<<i) == 0 && value.of(text) != s.values[i].of(s.text) {
			s.varied |= 1 << i
		}
	}
}

// peerNamed gives nil once there are too many.
func (s *shape) peerNamed(name string) *peer {
	for _, p := range s.peers {
		if p.name == name {
			return p
		}
	}
	if len(s.peers) > mostPeers {
		return nil
	}
	s.peers = append(s.peers, &peer{name: strings.Clone(name)})
	return s.peers[len(s.peers)-1]
}

// peerIn gives the first value that could be the address of a dependency.
func peerIn(text string, values []span) string {
	for i, value := range values {
		word, before := value.of(text), strings.TrimRight(text[:value.start], ` :="'[(`)
		if strings.HasSuffix(before, "from") || strings.HasSuffix(before, "client") || len(word) > 60 || strings.Count(word, "-") == 4 {
			continue
		}
		port := i+1 < len(values) && values[i+1].start == value.end+1 && text[value.end] == ':'
		switch {
		case port && len(word) > 2:
			return text[value.start:values[i+1].end]
		case strings.HasSuffix(before, "localhost"), strings.Count(word, ".") > 1,
			isLetter(word[0]) && strings.Contains(word, "-") && hasAnySuffix(before, " on", " to", " at", "host", "server"):
			return word
		}
	}
	return ""
}

func hasAnySuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// absorb adds the records of other.
func (s *shape) absorb(other *shape) {
	s.merge(&other.history)
	if s.compare(other.text, other.values); s.key != other.key {
		s.varied = ^uint64(0)
	}
	s.varied, s.widest = s.varied|other.varied, max(s.widest, other.widest)
	for _, theirs := range other.peers {
		if p := s.peerNamed(theirs.name); p != nil {
			p.merge(&theirs.history)
		}
	}
}

// specimen is what is kept of one record.
type specimen struct {
	origin       *Origin
	line, offset int64
	time         Instant
	level        result.LogLevel
	message      string
	cut          bool
	// The rest is kept only of records that may be trouble.
	cause        Cause
	head, detail string
}

// prefix cuts s between characters.
func prefix(s string, most int) string {
	if len(s) <= most {
		return s
	}
	for most > 0 && s[most]&0xC0 == 0x80 {
		most--
	}
	return s[:most]
}

func specimenOf(r *Record, cause Cause) *specimen {
	keep := func(s string, most int) string { return strings.Clone(prefix(s, most)) }
	s := &specimen{origin: r.Origin, line: r.Line, offset: r.Offset, time: r.Time, level: r.Level, message: keep(r.Message, longestText), cut: r.Cut}
	if r.Level == 0 || r.Level >= result.LogWarn || r.Status >= 500 {
		s.cause = Cause{keep(cause.Text, longestText), keep(cause.Type, 120), keep(cause.Frame, 200)}
		s.head, s.detail = keep(r.Head, 2*longestText), keep(withoutFrames(r.Detail), 2*longestText)
	}
	return s
}

// shown makes text from a log fit to leave this package.
func shown(text string, most int) string {
	return result.Clip(strings.ToValidUTF8(mask.Prose(prefix(text, 4*most+200)), "\uFFFD"), most)
}

// sentence is the message together with its cause.
func (s *specimen) sentence() string { return withCause(s.message, s.cause.Text) }

func withCause(message, cause string) string {
	if _, said, _ := strings.Cut(cause, ": "); cause == "" || strings.Contains(message, cause) || len(said) > 8 && strings.Contains(message, said) {
		return message
	}
	if strings.HasPrefix(message, traceback) {
		return cause
	}
	return strings.TrimRight(prefix(message, longestText/2), ":. ") + ": " + cause
}

func (s *specimen) cite(patternID string) result.LogRecord {
	const most = 300
	r := result.LogRecord{Origin: s.origin.Name, Time: s.time.Time(), Level: s.level, Message: shown(s.message, most), PatternID: patternID, Cut: s.cut}
	if !strings.Contains(s.message, s.cause.Text) {
		r.Cause = shown(s.cause.Text, most)
	}
	r.Line, r.Offset = s.origin.place(s.line, s.offset)
	return r
}

// place gives a line's number in its file, or else its offset.
func (o *Origin) place(line, offset int64) (int64, int64) {
	if o.Numbered {
		return o.LinesBefore + line, 0
	}
	return 0, offset
}
