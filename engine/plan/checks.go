package plan

import (
	"bytes"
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
	text   []byte
	failed error
}

type jsonCheck struct {
	path string
	// want is absent when the path only has to exist.
	want   gjson.Result
	text   string
	failed error
}

func (c *compiler) checks(req result.Request) (Checks, error) {
	var checks Checks
	for _, list := range req.ExpectStatus {
		for text := range strings.SplitSeq(list, ",") {
			statuses, err := parseStatus(strings.TrimSpace(text))
			if err != nil {
				return checks, err
			}
			checks.statuses = append(checks.statuses, statuses)
		}
	}
	for _, template := range req.ExpectBody {
		text, err := c.expand(template, verbatim)
		if err != nil {
			return checks, err
		}
		if text == "" {
			return checks, result.Invalidf("the text expected in the body is empty").WithFix("Give --expect-body some text, or leave it out.")
		}
		checks.texts = append(checks.texts, textCheck{[]byte(text), errors.New("the body lacks the text " + strconv.Quote(template))})
	}
	for _, template := range req.ExpectJSON {
		text, err := c.expand(template, verbatim)
		if err != nil {
			return checks, err
		}
		check, ok := parseJSONCheck(text)
		if !ok {
			return checks, result.Invalidf("%q is not a JSON check", result.Clip(c.secrets.Text(template), 80)).
				WithFix("Write --expect-json as path=value, such as status=ok or items[0].id=7.")
		}
		check.failed = errors.New("the body is not JSON with " + template)
		checks.values = append(checks.values, check)
	}
	if checks.ReadBody() && req.Method == http.MethodHead {
		return checks, result.Invalidf("a reply to HEAD has no body to check").WithFix("Use --method GET, or drop --expect-body and --expect-json.")
	}
	return checks, nil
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

// parseJSONCheck reads "path=value" or "path". A path may be written $.a[0].b or a.0.b.
func parseJSONCheck(text string) (jsonCheck, bool) {
	path, value, hasValue := strings.Cut(text, "=")
	path = strings.NewReplacer("['", ".", `["`, ".", "[", ".", "']", "", `"]`, "", "]", "").Replace(strings.TrimSpace(path))
	if path == "$" || strings.HasPrefix(path, "$.") { // in $id or $ref, it is part of the key
		path = path[1:]
	}
	check := jsonCheck{path: strings.TrimPrefix(path, ".")}
	if check.path == "" || strings.ContainsAny(check.path[len(check.path)-1:], "!<>") {
		return check, false
	}
	if hasValue {
		check.text = strings.TrimSpace(strings.TrimPrefix(value, "="))
		check.want = gjson.Result{Type: gjson.String, Str: check.text}
		if gjson.Valid(check.text) {
			check.want = gjson.Parse(check.text)
		}
	}
	return check, true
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

// Body returns the first check that a decoded body fails.
func (c *Checks) Body(body []byte) error {
	for _, check := range c.texts {
		if !bytes.Contains(body, check.text) {
			return check.failed
		}
	}
	// gjson would also find a value inside an HTML error page, or in a document that breaks off.
	// A look at both ends catches those without the cost of validating every reply.
	body = bytes.Trim(body, " \t\r\n\ufeff")
	last := len(body) - 1
	isJSON := last > 0 && (body[0] == '{' && body[last] == '}' || body[0] == '[' && body[last] == ']')
	for i := range c.values {
		if !isJSON || !c.values[i].passes(body) {
			return c.values[i].failed
		}
	}
	return nil
}
