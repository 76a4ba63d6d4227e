package guard

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/config"
)

const (
	maxFile     = 256 << 20
	maxSettings = 1 << 20
)

// ReadFile reads a file that a request names. An agent's paths start at its root, and cannot leave it.
func (g *Guard) ReadFile(path string) ([]byte, error) {
	content, err := g.read(path, maxFile)
	if _, known := errors.AsType[*result.Error](err); err != nil && !known {
		return nil, result.Invalidf("cannot read %s: %v", mask.Name(path), errors.Unwrap(err)).WithFix("Check the file's path and permissions.")
	}
	return content, err
}

// Open opens a file for reading, under the same rules.
func (g *Guard) Open(path string) (*os.File, error) {
	if g.agent {
		return g.openUnderRoot(path)
	}
	return os.Open(path)
}

// Glob lists the files that match a pattern, in which ** stands for any folders. An agent sees none outside its root.
func (g *Guard) Glob(pattern string) ([]string, error) {
	if !g.agent {
		return doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
	}
	for dir, relative := range g.underRoots(pattern) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		matches, err := doublestar.Glob(root.FS(), filepath.ToSlash(relative), doublestar.WithFilesOnly())
		for i, match := range matches {
			matches[i] = filepath.Join(dir, match)
		}
		return matches, errors.Join(err, root.Close())
	}
	return nil, outsideRoot(pattern)
}

func (g *Guard) read(path string, limit int64) ([]byte, error) {
	file, err := g.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	tooLarge := result.Invalidf("%s is larger than %d MiB", path, limit>>20).WithFix("Use a smaller file.")
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, tooLarge
	}
	return content, err
}

// underRoots gives each root that path may lie in, with the way from there.
func (g *Guard) underRoots(path string) iter.Seq2[string, string] {
	return func(yield func(dir, relative string) bool) {
		for _, dir := range g.roots {
			dir, err := filepath.Abs(dir)
			if err != nil || tooWide(dir) {
				continue
			}
			relative := filepath.Clean(path)
			if filepath.IsAbs(path) {
				relative, _ = filepath.Rel(dir, path) // on failure it is empty, which is not local
			}
			if filepath.IsLocal(relative) && !yield(dir, relative) {
				return
			}
		}
	}
}

func (g *Guard) openUnderRoot(path string) (*os.File, error) {
	var missing error
	for dir, relative := range g.underRoots(path) {
		file, err := openRegular(dir, relative)
		if err == nil || errors.Is(err, fs.ErrPermission) {
			return file, err
		}
		if errors.Is(err, fs.ErrNotExist) {
			missing = err // a later root may hold it
		}
	}
	if missing != nil {
		return nil, missing
	}
	return nil, outsideRoot(path)
}

func outsideRoot(path string) error {
	return forbiddenf("an agent may read only regular files under the project's root, and %s is not one", mask.Name(path)).
		WithFix("Use a file in the project. If perflab was started in / or the home folder, a person can name the project with --root.")
}

// openRegular refuses links that lead out of dir, and pipes, on which it would block.
func openRegular(dir, path string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	return root.Open(path)
}

// tooWide reports whether dir is the top of the file system, or is or holds the home folder.
func tooWide(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || filepath.Dir(dir) == dir {
		return true
	}
	home, err := filepath.EvalSymlinks(config.Home())
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(dir, home)
	return err == nil && filepath.IsLocal(relative)
}

func (g *Guard) projectSettings() (config.Settings, error) {
	path, err := filepath.Abs(filepath.Join(g.roots[0], config.ProjectFile))
	if err != nil || !g.policy.useProject || g.agent && tooWide(filepath.Dir(path)) {
		return config.Settings{}, nil //nolint:nilerr // without a working folder there is no project
	}
	content, err := g.read(path, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Settings{}, nil
	}
	if err != nil {
		return config.Settings{}, result.Invalidf("cannot read %s: %v", path, err).WithFix("Make it a regular file that perflab may read, or remove it.")
	}
	return config.Parse(path, content)
}
