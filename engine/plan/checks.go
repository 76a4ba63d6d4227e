package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// MaxCheckedBody bounds a body that checks read, before and after decoding.
const MaxCheckedBody = 16 << 20

// Checks say which replies are successes.
type Checks struct {
	statuses []statusRange
	texts    []textCheck
	values   []jsonCheck
}

type statusRange struct{ low, high int }

// Each check carries its error ready-made, so that failing allocates nothing.
type textCheck struct {
	text []byte
	// changing stands in for text, where that differs from one request to the next.
	changing Template
	failed   error
}

type jsonCheck struct {
	path string
	// want is absent when the path only has to exist.
	want     gjson.Result
	text     string
	changing Template
	failed   error
}

// checks quotes them in its errors as they were written.
func (c *compiler) checks(req draft, written result.Request) (Checks, error) {
	var checks Checks
	var bad []error
	for _, list := range req.ExpectStatus {
		for text := range strings.SplitSeq(list, ",") {
			statuses, err := parseStatus(strings.TrimSpace(text))
			checks.statuses, bad = append(checks.statuses, statuses), append(bad, err)
		}
	}
	for i, template := range req.ExpectBody {
		text, err := c.expand(template, verbatim)
		if err == nil && text == "" {
			err = result.Invalidf("the text expected in the body is empty").WithFix("Give --expect-body some text, or leave it out.")
		}
		bad = append(bad, err)
		checks.texts = append(checks.texts, textCheck{[]byte(text), req.template(text, anywhere(asIs)), errors.New("the body lacks the text " + strconv.Quote(written.ExpectBody[i]))})
	}
	for i, template := range req.ExpectJSON {
		text, err := c.expand(template, verbatim)
		check, ok := parseJSONCheck(text)
		if err == nil && (!ok || strings.Contains(check.path, req.prefix)) {
			err = result.Invalidf("%q is not a JSON check", result.Clip(c.secrets.Text(written.ExpectJSON[i]), 80)).
				WithFix("Write --expect-json as path=value, such as status=ok or items[0].id=7.")
		}
		check.changing, check.failed = req.template(check.text, anywhere(asIs)), errors.New("the body is not JSON with "+written.ExpectJSON[i])
		checks.values, bad = append(checks.values, check), append(bad, err)
	}
	if checks.ReadBody() && req.Method == http.MethodHead {
		bad = append(bad, result.Invalidf("a reply to HEAD has no body to check").WithFix("Use --method GET, or drop --expect-body and --expect-json."))
	}
	return checks, errors.Join(bad...)
}

func parseStatus(text string) (statusRange, error) {
	lower := strings.ToLower(text)
	low, lowErr := strconv.Atoi(strings.Replace(lower, "xx", "00", 1))
	high, highErr := strconv.Atoi(strings.Replace(lower, "xx", "99", 1))
	if lowErr != nil || highErr != nil || low < 100 || high > 999 {
		return statusRange{}, result.Invalidf("%q is not an HTTP status", result.Clip(text, 40)).
			WithFix("Give --expect-status a code such as 201, or a class such as 2xx.")
	}
	return statusRange{low, high}, nil
}

// jsonPath takes one that is written $.a[0].b or a.0.b.
func jsonPath(path string) string {
	path = strings.NewReplacer("['", ".", `["`, ".", "[", ".", "']", "", `"]`, "", "]", "").Replace(strings.TrimSpace(path))
	if path == "$" || strings.HasPrefix(path, "$.") { // in $id or $ref, it is part of the key
		path = path[1:]
	}
	return cmp.Or(strings.TrimPrefix(path, "."), wholeDocument)
}

const wholeDocument = "@this"

// parseJSONCheck reads "path=value" or "path".
func parseJSONCheck(text string) (jsonCheck, bool) {
	path, value, hasValue := strings.Cut(text, "=")
	check := jsonCheck{path: jsonPath(path)}
	if check.path == wholeDocument || strings.ContainsAny(check.path[len(check.path)-1:], "!<>") {
		return check, false
	}
	if hasValue {
		check.expect(strings.TrimSpace(strings.TrimPrefix(value, "=")))
	}
	return check, true
}

func (c *jsonCheck) expect(text string) {
	if c.text, c.want = text, (gjson.Result{Type: gjson.String, Str: text}); json.Valid([]byte(text)) {
		c.want = gjson.Parse(text)
	}
}

func (c *jsonCheck) passes(body []byte) bool {
	got := gjson.GetBytes(body, c.path)
	switch {
	case !got.Exists() || !c.want.Exists():
		return got.Exists()
	case got.Type == gjson.String:
		return got.Str == c.text || c.want.Type == gjson.String && got.Str == c.want.Str
	case got.Type == gjson.Number && c.want.Type == gjson.Number:
		// Long ids differ in digits that a float does not hold.
		return got.Num == c.want.Num && got.Int() == c.want.Int()
	case got.Type == gjson.JSON && c.want.Type == gjson.JSON:
		return got.Get("@ugly").Raw == c.want.Get("@ugly").Raw
	default:
		return got.Type == c.want.Type
	}
}

// ReadBody reports whether any check needs the body.
func (c *Checks) ReadBody() bool { return len(c.texts)+len(c.values) > 0 }

// Status reports whether a reply with this status can be a success.
func (c *Checks) Status(status int) bool {
	if len(c.statuses) == 0 {
		return status >= http.StatusOK && status < http.StatusBadRequest
	}
	return slices.ContainsFunc(c.statuses, func(r statusRange) bool { return r.low <= status && status <= r.high })
}

// Body returns the first check that a decoded body fails. v may be nil for a plan that is fixed.
func (c *Checks) Body(body []byte, v *Values) error {
	for _, check := range c.texts {
		if check.changing != nil {
			check.text = check.changing.Append(nil, v)
		}
		if !bytes.Contains(body, check.text) {
			return check.failed
		}
	}
	for _, check := range c.values {
		if check.changing != nil {
			check.expect(string(check.changing.Append(nil, v)))
		}
		if !check.passes(asJSON(body)) {
			return check.failed
		}
	}
	return nil
}

// asJSON is nil for a body that is none. gjson would also find a value inside an HTML error page, or in a
// document that breaks off. A look at both ends catches those without the cost of validating every reply.
func asJSON(body []byte) []byte {
	body = bytes.Trim(body, " \t\r\n\ufeff")
	if last := len(body) - 1; last > 0 && (body[0] == '{' && body[last] == '}' || body[0] == '[' && body[last] == ']') {
		return body
	}
	return nil
}
