package connect

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Launch is how a client is to start the server.
type Launch struct {
	Binary, Root, Config string
	Allow                []string
	ReadOnly, Demo       bool
}

// Absolute makes l independent of the folder and the PATH that a client starts it with, and checks that its paths will last.
func (l Launch) Absolute() (Launch, error) {
	// go run builds into a temporary folder, and reuses the result from its cache.
	if regexp.MustCompile(`/go-build\d*/(.*/)?(b\d+/exe|[0-9a-f]{64}-d)/[^/]+$|/[0-9a-f]{2}/[0-9a-f]{64}-d/[^/]+$`).MatchString(filepath.ToSlash(l.Binary)) {
		return l, result.Invalidf("this perflab was built by go run, which will delete it").WithFix("Run `go install .`, and then `perflab connect` from the installed program.")
	}
	// A package manager's link on the PATH outlives the version that it points to.
	if link, err := exec.LookPath(filepath.Base(l.Binary)); err == nil && sameFile(link, l.Binary) {
		l.Binary = link
	}
	var err error
	if l.Root, err = filepath.Abs(cmp.Or(l.Root, ".")); err != nil {
		return l, err
	}
	if info, err := os.Stat(l.Root); err != nil || !info.IsDir() {
		return l, result.Invalidf("%s is not a folder", l.Root).WithFix("Give the project's folder as --root.")
	}
	if l.Config == "" {
		return l, nil
	}
	if info, err := os.Stat(l.Config); err != nil || info.IsDir() {
		return l, result.Invalidf("there is no settings file %s", l.Config).WithFix("Correct --config, or leave it out.")
	}
	l.Config, err = filepath.Abs(l.Config)
	return l, err
}

func sameFile(x, y string) bool {
	first, err1 := os.Stat(x)
	second, err2 := os.Stat(y)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// arguments adds l's flags to those of an earlier entry, which keep their order. Dropping one, such as --read-only, could widen what an agent may do.
func (l Launch) arguments(earlier []string) []string {
	args := []string{"mcp"}
	if at := slices.Index(earlier, "mcp"); at >= 0 {
		args = slices.Clone(earlier[at:])
		// What stands before the command belongs to a launcher, such as go run, except for perflab's one global flag.
		if i, prefix := valueOf(earlier[:at], "--config"); i >= 0 {
			args = append(args, "--config", strings.TrimPrefix(earlier[i], prefix))
		}
	}
	set := func(flag, value string) {
		if i, prefix := valueOf(args, flag); i >= 0 {
			args[i] = prefix + value
		} else {
			args = append(args, flag, value)
		}
	}
	switchOn := func(flag string) {
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }); i >= 0 {
			args[i] = flag
		} else {
			args = append(args, flag)
		}
	}
	set("--root", l.Root)
	if l.Config != "" {
		set("--config", l.Config)
	}
	for _, host := range l.Allow {
		if !allows(args, host) {
			args = append(args, "--allow", host)
		}
	}
	if l.ReadOnly {
		switchOn("--read-only")
	}
	if l.Demo {
		switchOn("--demo")
	}
	return args
}

// valueOf finds the argument that holds the last value of a flag, and what precedes the value in it.
func valueOf(args []string, flag string) (index int, prefix string) {
	for i, arg := range slices.Backward(args) {
		if strings.HasPrefix(arg, flag+"=") {
			return i, flag + "="
		}
		if i > 0 && args[i-1] == flag {
			return i, ""
		}
	}
	return -1, ""
}

func allows(args []string, host string) bool {
	i, prefix := valueOf(args, "--allow")
	return i >= 0 && (slices.Contains(strings.Split(strings.TrimPrefix(args[i], prefix), ","), host) || allows(args[:i], host))
}
