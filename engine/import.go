package engine

import (
	"cmp"
	"errors"
	"io"
	"io/fs"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/plan/importer"
)

type (
	// ImportOptions say which requests to keep.
	ImportOptions = importer.Options
	// Imported is a plan, and what its reader has to know.
	Imported = importer.Imported
)

// ImportRequest names the input by its Path, or else gives its Text.
type ImportRequest struct {
	Path string
	Text io.Reader
	ImportOptions
}

// Import turns curl commands, a HAR file or an OpenAPI document into a plan. It sends and stores nothing.
func (l *Lab) Import(caller Caller, req ImportRequest) (Imported, error) {
	unreadable := func(err error) error {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return result.Invalidf("cannot read %s: %v", result.Clip(cmp.Or(mask.Name(req.Path), "the input"), 200), failure.Err).WithFix("Check the file's path and permissions.")
		}
		return err
	}
	if req.Path != "" {
		file, err := l.policy.For(caller).Open(req.Path)
		if err != nil {
			return Imported{}, unreadable(err)
		}
		defer func() { _ = file.Close() }()
		req.Text = file
	}
	// One byte past the limit is enough for the importer to refuse.
	input, err := io.ReadAll(io.LimitReader(req.Text, importer.MaxInput+1))
	if err != nil {
		return Imported{}, unreadable(err)
	}
	return importer.Import(input, req.ImportOptions)
}
