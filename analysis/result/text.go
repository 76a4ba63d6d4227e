package result

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text undoes what Windows editors and PowerShell do to a file of text: a byte order mark, and UTF-16 behind one.
func Text(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file) // undecodable bytes are replaced, not refused
	return text
}
