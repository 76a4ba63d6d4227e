package recorder

import (
	"context"
	_ "embed" // for the script
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"perflab/analysis/profile/formats"
	"perflab/analysis/result"
	"perflab/engine/recorder/jvm"
)

//go:embed exit.cjs
var exitScript []byte

// Startup is a recording that a program makes from its start, into a folder of its own.
type Startup struct {
	Runtime result.Runtime
	Dir     string
}

// RuntimeNamed takes the names that people use for the runtimes that can record from their start.
func RuntimeNamed(name string) (result.Runtime, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "jvm", "java", "kotlin", "scala", "jdk":
		return result.JVM, nil
	case "node", "nodejs", "node.js", "javascript", "typescript":
		return result.Node, nil
	case "go", "golang":
		return result.Go, nil
	}
	return "", result.Invalidf("%q is not a runtime that can be recorded from its start", result.Clip(name, 40)).
		WithFix("Set --prepare to jvm, node or go. For Python or .NET, have py-spy or dotnet-trace write the speedscope format, and give that to `perflab profile FILE`.")
}

// Prepare makes the folder, and gives the arguments.
func (s Startup) Prepare() (p *result.Prepared, notes []string, err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, nil, unwritable(err)
	}
	p = &result.Prepared{Runtime: s.Runtime}
	switch s.Runtime {
	case result.JVM:
		p.Example = "java ARGUMENTS -jar app.jar"
		p.Arguments, notes, err = jvm.Prepare(filepath.Dir(s.Dir), filepath.Join(s.Dir, "recording.jfr"))
	case result.Node:
		script := filepath.Join(s.Dir, "exit.cjs")
		p.Example, p.Arguments = "node ARGUMENTS app.js", []string{"--cpu-prof", "--cpu-prof-dir=" + s.Dir, "--require=" + script}
		if err := os.WriteFile(script, exitScript, 0o600); err != nil {
			return nil, nil, unwritable(err)
		}
	default:
		p.Example = "go test ARGUMENTS -bench . ./package"
		p.Arguments = []string{"-cpuprofile=" + filepath.Join(s.Dir, "cpu.pprof"), "-memprofile=" + filepath.Join(s.Dir, "heap.pprof"), "-o=" + filepath.Join(s.Dir, "test.bin")}
		notes = []string{"Go takes such arguments only for go test, on one package. A server has to import net/http/pprof: then record it while it runs, with `perflab profile TARGET`."}
	}
	return p, notes, err
}

// Running reports whether a process has the arguments.
func (s Startup) Running(ctx context.Context) bool {
	all, _ := process.ProcessesWithContext(ctx) // without the list, the files decide
	name := filepath.Join(filepath.Base(filepath.Dir(s.Dir)), filepath.Base(s.Dir))
	return slices.ContainsFunc(all, func(p *process.Process) bool {
		// A shell that has started the program may live on, with all of this in one argument.
		arguments, _ := p.CmdlineSliceWithContext(ctx)
		return slices.ContainsFunc(arguments, func(a string) bool { return strings.HasPrefix(a, "-") && strings.Contains(a, name) })
	})
}

// Collect reads what has been written, and says when that was. If nothing has, awaiting says what probably went wrong.
func (s Startup) Collect(ctx context.Context) (r *result.Recording, written time.Time, awaiting string, err error) {
	entries, _ := os.ReadDir(s.Dir) // a folder that has gone holds no recording
	var paths []string
	var begun bool
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && slices.Contains([]string{".jfr", ".cpuprofile", ".pprof"}, filepath.Ext(entry.Name())) {
			if begun = true; info.Size() > 0 {
				paths, written = append(paths, filepath.Join(s.Dir, entry.Name())), info.ModTime()
			}
		}
	}
	switch {
	case len(paths) == 0 && begun:
		return nil, written, "The program started with the arguments, but has written nothing. It is still running where perflab cannot see it, or it was killed: end it with Ctrl-C or SIGTERM, never with SIGKILL.", nil
	case len(paths) == 0:
		return nil, written, "No recording has come, and no program runs with the arguments. Probably it was not started, the arguments were changed or put " +
			map[result.Runtime]string{result.JVM: "after -jar or the main class", result.Node: "after the script's name, it was killed with SIGKILL", result.Go: "on another command than go test"}[s.Runtime] +
			", or it ran in a container or on another machine.", nil
	case s.Runtime == result.JVM:
		r, err = readPath(ctx, paths[0], nil)
		return r, written, "", err
	}
	var gather interface {
		Add([]byte) error
		Done() *result.Recording
	} = formats.NewPprof()
	if s.Runtime == result.Node {
		gather = formats.NewV8()
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, written, "", unwritable(err)
		}
		if err := gather.Add(content); err != nil {
			return nil, written, "", err
		}
	}
	return gather.Done(), written, "", nil
}
