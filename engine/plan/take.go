package plan

import (
	"bytes"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// Take is one value to take from a reply.
type Take struct {
	Name string
	Slot int

	path, header string
	pattern      *regexp.Regexp
	// missing is ready-made, so that failing allocates nothing.
	missing error
}

func newTake(name string, slot int, s takeSection) (t Take, err error) {
	t = Take{Name: name, Slot: slot, header: strings.ToLower(strings.TrimSpace(s.Header))}
	where := "the body"
	if t.header != "" {
		where = "the header " + s.Header
	}
	switch {
	case s.JSON != "" && s.Header+s.Regex == "":
		t.path, t.missing = jsonPath(s.JSON), errors.New(name+" cannot be extracted: the body is not JSON with a value at "+s.JSON)
	case s.JSON != "" || s.Header+s.Regex == "" || t.header != "" && !httpguts.ValidHeaderFieldName(t.header):
		return t, result.Invalidf("it is not clear where to take %s from", name).WithFix("Give it a JSON path, or {header: Location}, or {regex: 'id=(\\d+)'}. A regex may go with a header.")
	case s.Regex != "":
		if t.pattern, err = regexp.Compile(s.Regex); err != nil {
			return t, result.Invalidf("%v", err).WithFix("Write it in the syntax of RE2, in single quotes.")
		}
		t.missing = errors.New(name + " cannot be extracted: " + where + " does not match " + s.Regex)
	default:
		t.missing = errors.New(name + " cannot be extracted: the reply lacks " + where)
	}
	return t, nil
}

// Extract takes the step's values from a reply whose body is decoded.
func (s *Step) Extract(body []byte, header *wire.Header, v *Values) error {
	for i := range s.Takes {
		t, text, found := &s.Takes[i], body, true
		slot := &v.Slots[t.Slot]
		if t.path != "" {
			got := gjson.GetBytes(asJSON(body), t.path)
			if got.Type == gjson.Null {
				return t.missing
			}
			if slot.Bare = got.Type != gjson.String; slot.Bare {
				got.Str = got.Raw
			}
			slot.Text, slot.Known = append(slot.Text[:0], got.Str...), true
			continue
		}
		if t.header != "" {
			text, found = header.Get(t.header)
		}
		if t.pattern != nil && found {
			match := t.pattern.FindSubmatch(text)
			if found = match != nil; found {
				text = match[min(len(match)-1, 1)]
			}
		}
		if !found {
			return t.missing
		}
		*slot = Value{Text: append(slot.Text[:0], text...), Known: true}
	}
	return nil
}

// Lasts says for how long the login in a reply holds, or zero if nothing tells.
func (s *Step) Lasts(body []byte, v *Values) time.Duration {
	const longest = 365 * 24 * 3600
	if s.Expires > 0 {
		return s.Expires
	}
	for _, key := range []string{"expires_in", "expiresIn"} {
		if seconds := gjson.GetBytes(body, key).Float(); seconds > 0 {
			return result.Seconds(min(seconds, longest)).Duration()
		}
	}
	for _, t := range s.Takes {
		if parts := bytes.Split(v.Slots[t.Slot].Text, []byte(".")); len(parts) == 3 {
			claims, _ := base64.RawURLEncoding.AppendDecode(nil, parts[1]) // what is no JWT has no claims
			// The token's own time of issue makes the server's clock irrelevant. Both are rounded to seconds.
			issued := float64(time.Now().Unix())
			if iat := gjson.GetBytes(claims, "iat"); iat.Exists() {
				issued = iat.Float()
			}
			if seconds := gjson.GetBytes(claims, "exp").Float() - issued - 1; seconds > 0 {
				return result.Seconds(min(seconds, longest)).Duration()
			}
		}
	}
	return 0
}
