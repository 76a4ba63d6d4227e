package connect

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"perflab/analysis/result"
)

// Setup is perflab's entry in one client's file.
type Setup struct {
	Client  string   `json:"client"`
	File    string   `json:"file"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Settings is a file that holds nothing else. It is absent after writing.
	Settings string `json:"settings,omitempty"`
	Changed  bool   `json:"changed"`
	NextStep string `json:"next_step"`
}

// Show gives the settings, and touches no file.
func (c Client) Show(file string, l Launch) (Setup, error) {
	settings, args, err := c.merge("", l)
	if err != nil {
		return Setup{}, result.Invalidf("a path or host is not valid text").WithFix("Rename it, so that it is UTF-8.")
	}
	return Setup{
		Client: c.Name, File: file, Command: l.Binary, Args: args, Settings: settings,
		NextStep: "Add this to " + file + ", or let --write do it. " + c.Then,
	}, nil
}

// Write merges the settings into file. Whatever goes wrong, the file is either whole and new, or as it was.
func (c Client) Write(file string, l Launch) (Setup, error) {
	const byHand = "run this without --write and add the settings by hand."
	original, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Setup{}, result.Errorf(result.CodeForbidden, "%v", err).WithFix("Check the path and its permissions, or " + byHand)
	}
	merged, args, err := c.merge(string(original), l)
	if err != nil {
		return Setup{}, result.Errorf(result.CodeConflict, "%s is left as it was: %v", file, err).WithFix("Correct that, or " + byHand)
	}
	setup := Setup{Client: c.Name, File: file, Command: l.Binary, Args: args, Changed: merged != string(original), NextStep: c.Then}
	if !setup.Changed {
		return setup, nil
	}
	if err := replaceFile(file, merged); err != nil {
		return Setup{}, result.Errorf(result.CodeForbidden, "%s is left as it was: %v", file, err).WithFix("Check that it and its folder may be written to, or " + byHand)
	}
	return setup, nil
}

// behindLinks follows symbolic links, also to a file that has yet to be made.
func behindLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		target, err := os.Readlink(filepath.Join(dir, name))
		if err != nil {
			return filepath.Join(dir, name), nil //nolint:nilerr // it is no link
		}
		// Join would cancel a ".." against a folder that may be a link.
		if path = target; !filepath.IsAbs(target) {
			path = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + target
		}
	}
	return "", errors.New("its links form a loop")
}

func replaceFile(path, content string) error {
	path, err := behindLinks(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	earlier, err := os.Stat(path)
	exists := err == nil
	if exists && earlier.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only") // a rename would not notice
	}
	// A new file stays as this one is made, readable by its owner only: such files come to hold keys.
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // it is gone if all went well
	if _, err = draft.WriteString(content); err == nil && exists {
		err = cmp.Or(keepOwner(draft, earlier), draft.Chmod(earlier.Mode().Perm()))
	}
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
