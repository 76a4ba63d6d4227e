package plan

import (
	"path/filepath"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// Bundle is a request with all that it drew on, so that another machine can compile it and needs nothing of its own. It holds credentials.
type Bundle struct {
	Request   result.Request          `json:"request"`
	Variables map[string]string       `json:"variables"`
	Files     map[string][]byte       `json:"files"`
	Headers   map[string][]wire.Field `json:"headers"`
	// RateCap is that of the Plan.
	RateCap float64 `json:"rate_cap,omitempty"`
}

// Pack is Compile, and gives the plan its Bundle.
func Pack(req result.Request, world World) (*Plan, error) {
	b := &Bundle{Request: req, Variables: map[string]string{}, Files: map[string][]byte{}, Headers: map[string][]wire.Field{}}
	b.Request.MetricsURL, b.Request.PprofURL = "", "" // their credentials are for the coordinator alone
	p, err := Compile(req, packer{world, b})
	if err == nil {
		p.Bundle = b
	}
	return p, err
}

type packer struct {
	world  World
	bundle *Bundle
}

func (p packer) Getenv(name string) (value string, err error) {
	if value, err = p.world.Getenv(name); err == nil {
		p.bundle.Variables[name] = value
	}
	return value, err
}

func (p packer) ReadFile(path string) (content []byte, err error) {
	content, err = p.world.ReadFile(path)
	p.bundle.Files[filepath.ToSlash(path)] = content
	return content, err
}

func (p packer) OriginHeaders(origin wire.Origin) (header []wire.Field, err error) {
	header, err = p.world.OriginHeaders(origin)
	p.bundle.Headers[origin.String()] = header
	return header, err
}

// Getenv is that of World.
func (b *Bundle) Getenv(name string) (string, error) { return packed(b.Variables, name) }

// ReadFile is that of World.
func (b *Bundle) ReadFile(path string) ([]byte, error) {
	return packed(b.Files, filepath.ToSlash(path))
}

// OriginHeaders is that of World.
func (b *Bundle) OriginHeaders(origin wire.Origin) ([]wire.Field, error) {
	return b.Headers[origin.String()], nil
}

func packed[T any](all map[string]T, name string) (T, error) {
	value, found := all[name]
	if !found {
		return value, result.Invalidf("%s did not come with the test", name).WithFix("Run the same version of perflab on the coordinator and the workers.")
	}
	return value, nil
}
