package statement

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzNormalise(f *testing.F) {
	f.Add(`SELECT "a".b, -1, N'x' FROM t /* c */ WHERE d IN (1, $2, :e) AND f = $q$g$q$ -- h`)
	f.Add(`INSERT INTO t VALUES ('it''s', "b\"", 0x1f), (?, 1e3);`)
	f.Fuzz(func(t *testing.T, sql string) {
		if text := Normalise(sql); !utf8.ValidString(text) {
			t.Errorf("%q", text)
		}
		if literal := strings.NewReplacer(`'`, ``, `\`, ``).Replace(sql); len(literal) < 500 {
			if text := Normalise("SELECT a WHERE b = '" + literal + "'"); text != "SELECT a WHERE b = ?" {
				t.Errorf("the literal %q gives %q", literal, text)
			}
		}
	})
}
