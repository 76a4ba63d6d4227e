// Package importer turns curl commands, HAR files and OpenAPI documents into plans.
// It works on the text alone: it runs nothing, and touches no file, variable or network.
package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// MaxInput is the most that is read of any format. YAML and shell cost far more for each byte than JSON does.
const (
	MaxInput   = 128 << 20
	maxOpenAPI = 16 << 20
	maxShell   = 2 << 20
	// A value of two bytes takes two hundred in memory, so these are counted first.
	maxEntries = 500_000
	maxParts   = 2_000_000
)

// Format is what an input is written in.
type Format string

// The formats.
const (
	Curl    Format = "curl"
	HAR     Format = "har"
	OpenAPI Format = "openapi"
)

// Options say which requests to keep. The zero value gives the defaults.
type Options struct {
	// AllMethods keeps the operations of an OpenAPI document that change data.
	AllMethods bool
	// AllHosts keeps a HAR's requests to third parties.
	AllHosts bool
	// Only keeps the requests whose URL, operation id or tag holds this text.
	Only string
	// MaxJSON cuts the plan so that the JSON form of Imported is no longer than this.
	MaxJSON int
}

// Imported is a plan, and what its reader has to know.
type Imported struct {
	Format Format `json:"format"`
	Plan   string `json:"plan"`
	Steps  int    `json:"steps"`
	// StepsCut counts those at the end that did not fit.
	StepsCut  int        `json:"steps_cut,omitempty"`
	Variables []Variable `json:"variables"`
	// Notes list what was left out, or is sent differently.
	Notes    []string `json:"notes"`
	NextStep string   `json:"next_step"`
}

// Variable has to be in the environment when the plan runs.
type Variable struct {
	Name  string `json:"name"`
	Holds string `json:"holds"`
}

// The patterns compile on first use, because most commands never need them.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	versionKey = lazy(`(?m)^["']?(openapi|swagger)["']?[ \t]*:`)
	curlWord   = lazy(`(?i)(^|[\s;&|(/])curl(\.exe)?\s`)
	powerShell = lazy("(?im)^[\\s$\\w=]*\\b(Invoke-WebRequest|Invoke-RestMethod|iwr|irm)\\s|^\\s*curl(\\.exe)?\\s.* `\\r?$")
	fetchCall  = lazy(`(?m)^[\s\w=]*\bfetch\(`)
)

const (
	formatsFix = "Give a curl command, a HAR file, or an OpenAPI 3 document in JSON or YAML."
	copyFix    = "In the browser's network panel, choose Copy as cURL (bash), or save a HAR."
)

// Import tells the format from the content. The plan that it gives compiles.
func Import(input []byte, options Options) (Imported, error) {
	if len(input) > MaxInput {
		return Imported{}, tooLarge("the input", MaxInput)
	}
	d := newDraft(options)
	if err := d.read(withoutFence(result.Text(input))); err != nil {
		return Imported{}, err
	}
	d.hideCredentials()
	if len(d.steps) == 0 {
		return Imported{}, result.Invalidf("the input has no request to import").WithFix(cmp.Or(strings.Join(d.listNotes(5), " "), "Give one with at least one request or operation."))
	}
	return d.finish()
}

// withoutFence takes text out of a Markdown code block, and keeps the numbers of its lines.
func withoutFence(text []byte) []byte {
	inner, fenced := bytes.CutPrefix(bytes.TrimSpace(text), []byte("```"))
	if end := bytes.IndexByte(inner, '\n'); fenced && end >= 0 {
		return bytes.TrimSuffix(inner[end:], []byte("```"))
	}
	return text
}

func (d *draft) read(text []byte) error {
	// Searching all of a large file of some other kind would take seconds.
	head := text[:min(len(text), maxShell)]
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return result.Invalidf("the input is empty").WithFix(formatsFix)
	case start[0] == '{' || start[0] == '[':
		return d.readJSON(text)
	case versionKey().Match(head) || bytes.Contains(text, []byte("\nopenapi: ")):
		return d.readOpenAPI(text, parseYAML)
	case powerShell().Match(head):
		return result.Invalidf("this is PowerShell, which cannot be imported").WithFix(copyFix)
	case fetchCall().Match(head):
		return result.Invalidf("this is a call of fetch(), which cannot be imported").WithFix(copyFix)
	case curlWord().Match(bytes.ReplaceAll(head, []byte("\u00a0"), []byte(" "))):
		return d.readCurl(string(text))
	}
	return result.Invalidf("the input is in no format that can be imported").WithFix(formatsFix)
}

func (d *draft) readJSON(text []byte) error {
	// This also bounds the depth, which gjson does not.
	if !json.Valid(text) {
		var line int
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &struct{}{})); ok {
			line = bytes.Count(text[:syntax.Offset], []byte("\n"))
		}
		return result.Invalidf("the input starts as JSON, but is broken or cut short on line %d", line+1).WithFix("Export it again. JSON has no comments, and no comma before } or ].")
	}
	switch root := gjson.ParseBytes(text); {
	case root.Get("log.entries").IsArray():
		if root.Get("log.entries.#").Int() > maxEntries {
			return result.Invalidf("the HAR has more than %d requests", maxEntries).WithFix("Record a shorter visit.")
		}
		d.readHAR(root.Get("log"))
		return nil
	case root.Get("openapi").Exists() || root.Get("swagger").Exists():
		return d.readOpenAPI(text, parseJSON)
	case root.Get("item").IsArray() || root.Get("collection.item").IsArray() || root.Get("info._postman_id").Exists():
		return result.Invalidf("this is a Postman collection, which cannot be imported").WithFix("In Postman, copy each request's code snippet as cURL, or convert the collection to OpenAPI 3.")
	}
	return result.Invalidf("this JSON is neither a HAR file nor an OpenAPI document").WithFix(formatsFix)
}

func tooLarge(what string, limit int) error {
	return result.Invalidf("%s is larger than %d MiB", what, limit>>20).WithFix("Import a part of it. A HAR is far smaller without images and scripts.")
}
