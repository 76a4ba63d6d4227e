package formats_test

import (
	"strings"
	"testing"
)

func TestAFileOfTinyPartsIsRefusedBeforeItIsDecoded(t *testing.T) {
	for said, contents := range map[string][]string{
		"too many samples":       {strings.Repeat("\x12\x00", 4<<20+1), `{"nodes":[` + strings.Repeat("{},", 1<<20) + "{}]}"},
		"more than 65536 frames": {strings.Repeat("a;", 1<<16) + "a 1\n"},
	} {
		for _, content := range contents {
			if _, err := read(content); err == nil || !strings.Contains(err.Error(), said) {
				t.Errorf("%.20q: %v", content, err)
			}
		}
	}
}
