// Package recorder makes recordings of programs: of running ones in Go, Node or a JVM, and of others from their start.
package recorder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"perflab/analysis/profile/formats"
	"perflab/analysis/result"
)

// Source is a running program that can be recorded.
type Source interface {
	// Record calls started once samples are being taken, and ends after duration. If ctx ends sooner, it gives what it has.
	Record(ctx context.Context, duration time.Duration, started func()) (*result.Recording, error)
	// String names the program, without credentials.
	fmt.Stringer
}

// Endpoint is a place on a server, and the means to reach it that a guard has approved.
type Endpoint struct {
	// URL has no credentials in its authority. Shown is the form of it that may be stored.
	URL    *url.URL
	Shown  string
	Header http.Header
	Client *http.Client
}

// answerTime is how long a server gets for what takes it no time, even under load.
const answerTime = 15 * time.Second

var errAbsent = errors.New("it is not served there")

// get adds to the endpoint's own query, which may hold a credential.
func (e Endpoint) get(ctx context.Context, path string, query url.Values, patience time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	location, all := *e.URL, e.URL.Query()
	for _, ours := range []string{"debug", "seconds"} {
		all.Del(ours)
	}
	for name := range query {
		all.Set(name, query.Get(name))
	}
	location.Path, location.RawPath, location.RawQuery = path, "", all.Encode()
	reply, err := e.Client.Do((&http.Request{Method: http.MethodGet, URL: &location, Header: e.Header}).WithContext(ctx))
	if err != nil {
		return nil, e.unreachable(err)
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, formats.Largest))
	switch {
	case err != nil:
		return nil, e.unreachable(err)
	case reply.StatusCode == http.StatusOK:
		return body, nil
	case reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden:
		return nil, result.Errorf(result.CodeCredentials, "%s answers %d %s", e.Shown, reply.StatusCode, http.StatusText(reply.StatusCode)).
			WithFix("Set its credentials under origins in the settings.")
	case reply.Header.Get("X-Go-Pprof") != "" && reply.StatusCode != http.StatusNotFound:
		return nil, result.Errorf(result.CodeConflict, "%s refuses: %s", e.Shown, result.Clip(string(body), 200)).
			WithFix("Go makes one CPU profile at a time. Wait for the other one to end, and try again.")
	default:
		return nil, errAbsent
	}
}

// unreachable leaves out the URL that net/http puts into its errors.
func (e Endpoint) unreachable(err error) error {
	if known, ok := errors.AsType[*result.Error](err); ok {
		return known
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return result.Errorf(result.CodeUnreachable, "%s cannot be reached: %v", e.Shown, err).WithFix("Check that the program runs, and its host and port.")
}

// At finds Go's pprof or Node's inspector on the endpoint's server. Without either, the source and the error are nil.
func At(ctx context.Context, e Endpoint) (Source, error) {
	source, err := pprofAt(ctx, e)
	if errors.Is(err, errAbsent) {
		source, err = inspectorAt(ctx, e)
	}
	if errors.Is(err, errAbsent) {
		return nil, nil
	}
	return source, err
}

// ReadFile reads a recording of any format. progress may be nil.
func ReadFile(ctx context.Context, file *os.File, progress func(done float64)) (*result.Recording, error) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, result.Invalidf("%s is not a regular file", file.Name()).WithFix("Save the profile to a file, and give that.")
	}
	return formats.Read(ctx, file, info.Size(), progress)
}

// readPath is for the files that this package has had made.
func readPath(ctx context.Context, path string, progress func(done float64)) (*result.Recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unwritable(err)
	}
	defer func() { _ = file.Close() }()
	return ReadFile(ctx, file, progress)
}

func unwritable(err error) error {
	return result.Errorf(result.CodeStore, "the folder for recordings cannot be used: %v", err).WithFix("Set PERFLAB_HOME to a folder that you can write to, on a disk with room.")
}
