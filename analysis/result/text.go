package result

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text undoes what Windows editors and PowerShell do to a file of text: a byte order mark, and UTF-16 behind one.
func Text(file []byte) []byte {
	decoder := unicode.BOMOverride(unicode.UTF8.NewDecoder())
	if bytes.HasPrefix(file, []byte("\ufeff")) { // behind this mark, BOMOverride would check nothing
		decoder = unicode.UTF8BOM.NewDecoder()
	}
	text, _, _ := transform.Bytes(decoder, file) // undecodable bytes are replaced, not refused
	return text
}

// UndecodedLine is the first line of a file that Text could not read, given what it made of it, or zero.
func UndecodedLine(file, text []byte) int {
	at := bytes.IndexByte(text, 0)
	if at < 0 && !utf8.Valid(file) {
		at = bytes.Index(text, []byte("\ufffd"))
	}
	if at < 0 {
		return 0
	}
	return 1 + bytes.Count(text[:at], []byte("\n"))
}
