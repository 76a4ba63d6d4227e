package config

import (
	"regexp"
	"strings"

	"perflab/analysis/result"
)

// Pasted explains YAML that does not parse by what a chat, a web page or an editor has left in it, if anything.
func Pasted(text []byte) *result.Mistake {
	afterKey := regexp.MustCompile(`^[ -]*(?:[^\s"'#]+:|-)\x{a0}`)
	for n, line := range strings.Split(string(text), "\n") {
		switch content := strings.TrimLeft(line, " \t\u00a0"); {
		case strings.HasPrefix(line, "```"):
			return &result.Mistake{Line: n + 1, Message: "the line is a fence of Markdown", Fix: "Remove the lines with ```."}
		case strings.TrimSpace(content) != "" && strings.ContainsAny(line[:len(line)-len(content)], "\t\u00a0"):
			return &result.Mistake{Line: n + 1, Message: "the line is indented with a tab or a no-break space", Fix: "Indent with plain spaces."}
		case afterKey.MatchString(line):
			return &result.Mistake{Line: n + 1, Message: "a no-break space follows the colon or the dash", Fix: "Type a plain space there."}
		}
	}
	return nil
}

// CurlyQuoted reports whether a word processor has changed the quotes around a value.
func CurlyQuoted(value string) bool {
	letters := []rune(value)
	return len(letters) > 1 && strings.ContainsRune("“‘„", letters[0]) && strings.ContainsRune("”’“", letters[len(letters)-1])
}
