package logsource

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// FileSystem is what a caller may read. A guard stands behind it.
type FileSystem interface {
	Open(path string) (*os.File, error)
	Glob(pattern string) ([]string, error)
}

const mostFiles = 2000

// Paths lists the files that a path, a folder or a glob stands for, with their rotated siblings if those are wanted.
func Paths(system FileSystem, patterns []string, rotated bool) ([]string, error) {
	var paths []string
	var missing []string
	for _, pattern := range patterns {
		matches, err := expand(system, pattern)
		if err == nil && rotated {
			matches, err = withSiblings(system, pattern, matches)
		}
		if err != nil {
			return nil, err
		}
		if paths = append(paths, matches...); len(matches) == 0 {
			missing = append(missing, pattern)
		}
	}
	slices.Sort(paths)
	switch paths = slices.Compact(paths); {
	case len(missing) > 0 && (len(paths) == 0 || !rotated):
		return nil, result.Errorf(result.CodeNotFound, "there is no log file at %s", result.Join(missing)).
			WithFix("Check the path.")
	case len(paths) > mostFiles:
		return nil, result.Invalidf("%s match, and at most %d are read", result.Plural(len(paths), "file"), mostFiles).WithFix("Make the pattern narrower.")
	}
	return paths, nil
}

func expand(system FileSystem, pattern string) ([]string, error) {
	// A pipe, such as the shell's <(command), can be opened only once.
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() {
		return []string{pattern}, nil
	} else if err == nil {
		pattern = filepath.Join(escape(pattern), "*")
	}
	return glob(system, pattern)
}

func glob(system FileSystem, pattern string) ([]string, error) {
	matches, err := system.Glob(pattern)
	if _, known := errors.AsType[*result.Error](err); err != nil && !known {
		return nil, result.Invalidf("cannot list %s: %v", pattern, err).WithFix("Write a path, or a glob such as logs/**/*.log.")
	}
	return matches, err
}

var escape = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace

// withSiblings adds what rotation has made of each file: app.log.1, app.log-20270104.gz, app-2027-01-04.0.log.
func withSiblings(system FileSystem, pattern string, matches []string) ([]string, error) {
	const packed, dated = `(\.(gz|zst|bz2|xz))?$`, `[._-]\d{4}-?\d\d-?\d\d[\dT._:-]*`
	// Rotation may have left no file under the name itself.
	names := append(slices.Clone(matches), pattern)
	listings := map[string][]string{}
	for _, path := range names {
		dir, name := filepath.Split(path)
		if _, listed := listings[dir]; !listed {
			listing, err := glob(system, escape(dir)+"*")
			if err != nil {
				return nil, err
			}
			listings[dir] = listing
		}
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		var sibling *regexp.Regexp
		for _, other := range listings[dir] {
			if base := filepath.Base(other); base == name || !strings.HasPrefix(base, stem) {
				continue
			}
			if sibling == nil {
				quote := func(s string) string { return regexp.QuoteMeta(strings.ToValidUTF8(s, "")) }
				sibling = regexp.MustCompile(`^(` + quote(name) + `(\.\d+|\.old|` + dated + `)?|` + quote(stem) + dated + quote(filepath.Ext(name)) + `)` + packed)
			}
			if sibling.MatchString(filepath.Base(other)) {
				matches = append(matches, other)
			}
		}
	}
	return matches, nil
}

func cannotRead(path string, err error) error {
	if _, known := errors.AsType[*result.Error](err); known {
		return err
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return result.Errorf(result.CodeSource, "cannot read %s: %v", path, err).WithFix("Check the file's permissions.")
}
