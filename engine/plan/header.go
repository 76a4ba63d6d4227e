package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/wire"
)

const headerFix = `Write each --header as "Name: value", on one line.`

// header builds the request's headers. The caller's replace those from the
// settings, which replace the defaults.
func (c *compiler) header(req result.Request, location Location, body []byte) ([]wire.Field, error) {
	header := []wire.Field{{Name: "User-Agent", Value: "perflab"}, {Name: "Accept", Value: "*/*"}}
	if req.Compressed {
		header = append(header, wire.Field{Name: "Accept-Encoding", Value: "gzip, deflate, br, zstd"})
	}
	if len(body) > 0 {
		header = append(header, wire.Field{Name: "Content-Type", Value: contentType(body)})
	}

	configured, err := c.world.OriginHeaders(location.Origin)
	if err != nil {
		return nil, err
	}
	for _, field := range configured {
		c.secrets.Value(field.Value)
		if err := checkField(field, body); err != nil {
			return nil, err
		}
	}
	header = override(header, configured)

	credentials, err := c.basicAuth(req, location)
	if err != nil {
		return nil, err
	}
	header = override(header, credentials)

	var given []wire.Field
	for _, line := range req.Headers {
		field, remove, err := c.parseHeader(line, body)
		if err != nil {
			return nil, err
		}
		if header = without(header, field.Name); !remove {
			given = append(given, field)
		}
	}
	return append(header, given...), nil
}

func without(header []wire.Field, name string) []wire.Field {
	return slices.DeleteFunc(header, func(f wire.Field) bool { return strings.EqualFold(f.Name, name) })
}

func override(header, with []wire.Field) []wire.Field {
	for _, field := range with {
		header = without(header, field.Name)
	}
	return append(header, with...)
}

// parseHeader reads curl's three forms: "Name: value", "Name:" to remove a default, and "Name;" for an empty value.
func (c *compiler) parseHeader(line string, body []byte) (field wire.Field, remove bool, err error) {
	name, value, found := strings.Cut(line, ":")
	if !found {
		if name, found = strings.CutSuffix(strings.TrimSpace(line), ";"); !found {
			return field, false, result.Invalidf("the header %q has no colon", firstWord(line)).WithFix(headerFix)
		}
	} else if strings.Trim(value, " \t") == "" {
		remove = true
	}
	if value, err = c.expand(value, verbatim); err != nil {
		return field, false, err
	}
	field = wire.Field{Name: strings.Trim(name, " \t"), Value: strings.Trim(value, " \t")}
	if mask.Sensitive(field.Name) {
		c.secrets.Value(field.Value) // a variable may hold "Bearer t", of which a server quotes only the token
	}
	if remove && httpguts.ValidHeaderFieldName(field.Name) {
		return field, true, nil
	}
	return field, false, checkField(field, body)
}

// firstWord names a malformed header in an error. What follows it may be a credential.
func firstWord(line string) string {
	if i := strings.IndexAny(strings.TrimSpace(line), " \t="); i >= 0 {
		line = strings.TrimSpace(line)[:i] + " …"
	}
	return result.Clip(line, 80)
}

func checkField(field wire.Field, body []byte) error {
	switch {
	case !httpguts.ValidHeaderFieldName(field.Name):
		return result.Invalidf("%q is not a valid header name", firstWord(field.Name)).WithFix(headerFix)
	case !httpguts.ValidHeaderFieldValue(field.Value):
		return result.Invalidf("the value of the header %s holds a line break or another control character", field.Name).WithFix(headerFix)
	case field.Is("content-length") && field.Value != strconv.Itoa(len(body)):
		return result.Invalidf("the Content-Length header does not match the body's %d bytes", len(body)).
			WithFix("Leave the header out: it is added for you.")
	case field.Is("transfer-encoding") && !strings.EqualFold(field.Value, "chunked"):
		return result.Invalidf("only a Transfer-Encoding of chunked can be sent").WithFix("Leave the header out, or set it to chunked.")
	}
	return nil
}

func (c *compiler) basicAuth(req result.Request, location Location) ([]wire.Field, error) {
	pair, err := c.expand(req.BasicAuth, verbatim)
	if err != nil {
		return nil, err
	}
	if pair == "" && location.User != nil {
		password, _ := location.User.Password()
		pair = location.User.Username() + ":" + password
	}
	if pair == "" {
		return nil, nil
	}
	if !strings.Contains(pair, ":") {
		return nil, result.Invalidf("the basic credentials have no colon").WithFix("Write --user as name:password.")
	}
	return []wire.Field{{Name: "Authorization", Value: c.basicCredentials(pair)}}, nil
}

// basicCredentials encodes name:password, and learns it in both forms.
func (c *compiler) basicCredentials(pair string) string {
	credentials := wire.BasicCredentials(pair)
	c.secrets.Value(pair)
	c.secrets.Value(credentials)
	name, password, _ := strings.Cut(pair, ":")
	if c.secrets.Learn(password); len(password) <= 1 {
		c.secrets.Learn(name) // many APIs take their key as the name, with no password or an "x"
	}
	return credentials
}

// contentType is curl's default, except that JSON goes as JSON.
func contentType(body []byte) string {
	if looksLikeJSON(body) {
		return "application/json"
	}
	return "application/x-www-form-urlencoded"
}

// looksLikeJSON accepts an object or array, also behind the byte order mark that Windows editors write.
func looksLikeJSON(body []byte) bool {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\xef\xbb\xbf")))
	return len(body) > 0 && (body[0] == '{' || body[0] == '[') && json.Valid(body)
}
