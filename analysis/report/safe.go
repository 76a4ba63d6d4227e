// Package report presents results to people and to models.
package report

import (
	"strings"
	"unicode"
)

// Safe makes text from outside fit one line of a terminal. It can then neither
// move the cursor, nor reorder what is shown, nor pose as a line of perflab's.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}
