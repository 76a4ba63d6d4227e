package logsource

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"perflab/analysis/result"
)

// maxCommandLine is where a line of a command's output is cut.
const maxCommandLine = 64 << 10

// commandLineCut ends a line that was cut.
const commandLineCut = " … [cut]"

// logProgram is a system's own command, and the ways in which it fails.
type logProgram struct {
	name string
	// install is the fix when the program is missing.
	install string
	// troubles are tried in order.
	troubles []programTrouble
}

// programTrouble is a failure, known by the program's words for it.
type programTrouble struct {
	words     lazyPattern
	code      result.Code
	says, fix string
}

// lazyPattern compiles on first use, because most commands read no logs.
type lazyPattern func() *regexp.Regexp

func lazy(pattern string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func troubleWords(pattern string) lazyPattern { return lazy("(?i)" + pattern) }

// logCommand is one run of a program. No shell takes part.
type logCommand struct {
	*logProgram
	args []string
	dir  string
	// subject names what is read, for messages.
	subject string
}

// run gives the command's output to read, and ends the command if read returns false.
// Each line of stderr goes to isLog, which may be nil and runs beside read; the rest is the complaint.
func (c logCommand) run(ctx context.Context, read func(io.Reader) bool, isLog func(line []byte, cut bool) bool) (complaint string, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, c.name, c.args...) //nolint:gosec // the program is fixed, and the constructors check the names
	cmd.Dir = c.dir
	// Troubles are known by their English words.
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "NO_COLOR=1", "SYSTEMD_COLORS=0")
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err = cmp.Or(outErr, errErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), c.unstarted(err))
	}
	// A plug-in or a credential helper can outlive the command and hold the pipes open.
	defer context.AfterFunc(running, func() { _, _ = stdout.Close(), stderr.Close() })()

	var complaining sync.WaitGroup
	complaining.Go(func() {
		eachCommandLine(stderr, func(line []byte, cut bool) bool {
			if isLog == nil || !isLog(line, cut) {
				// The reason comes last, after any warnings.
				complaint += string(line[:min(len(line), 1<<10)]) + "\n"
				complaint = complaint[max(len(complaint)-4<<10, 0):]
			}
			return true
		})
	})
	wanted := read(stdout)
	if !wanted {
		stop()
	}
	complaining.Wait()
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return complaint, ctx.Err()
	case wanted && err != nil:
		return complaint, c.explain(cmp.Or(strings.TrimSpace(complaint), err.Error()))
	}
	return complaint, nil
}

// output runs a command that describes something.
func (c logCommand) output(ctx context.Context) (string, error) {
	var text strings.Builder
	_, err := c.run(ctx, func(stdout io.Reader) bool {
		_, _ = io.Copy(&text, io.LimitReader(stdout, maxAnswer+1))
		return text.Len() <= maxAnswer
	}, nil)
	if text.Len() > maxAnswer {
		return "", result.Errorf(result.CodeSource, "%s describes %s in more than %d MB", c.name, c.subject, maxAnswer>>20).WithFix("Name a smaller part of it in the settings.")
	}
	return text.String(), err
}

func (c logCommand) unstarted(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return result.Errorf(result.CodeSource, "%s cannot be read, because %s is not on the PATH", c.subject, c.name).WithFix(c.install)
	}
	return result.Errorf(result.CodeSource, "%s cannot be read, because %s does not start: %v", c.subject, c.name, err).WithFix(c.install)
}

func (c logCommand) explain(complaint string) *result.Error {
	lines := strings.Split(strings.TrimSpace(complaint), "\n")
	for _, trouble := range c.troubles {
		for i := len(lines) - 1; i >= 0; i-- {
			if trouble.words().MatchString(lines[i]) {
				return result.Errorf(trouble.code, "%s cannot be read, because %s: %s", c.subject, trouble.says, quoteForeign(lines[i])).WithFix(trouble.fix)
			}
		}
	}
	return result.Errorf(result.CodeSource, "%s cannot be read, because %s failed: %s", c.subject, c.name, quoteForeign(strings.Join(lines[max(len(lines)-3, 0):], " "))).
		WithFix("Check that " + c.name + " shows these logs in a terminal, for the same user.")
}

// eachCommandLine gives each line without its ending, and reports whether each wanted them all.
func eachCommandLine(r io.Reader, each func(line []byte, cut bool) bool) bool {
	reader := bufio.NewReaderSize(r, maxCommandLine)
	for {
		line, cut, err := readCommandLine(reader)
		if (err == nil || len(line) > 0) && !each(bytes.TrimSuffix(line, []byte("\r")), cut) {
			return false
		}
		if err != nil {
			return true
		}
	}
}

// readCommandLine skips what does not fit the reader's buffer. The line is valid until the next read.
func readCommandLine(reader *bufio.Reader) (line []byte, cut bool, err error) {
	line, err = reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return bytes.TrimSuffix(line, []byte("\n")), false, err
	}
	line = bytes.Clone(line)
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = reader.ReadSlice('\n')
	}
	return line, true, err
}

// markCommandCut ends a text that was cut, without half a character before the mark.
func markCommandCut(text []byte) []byte {
	return append(bytes.ToValidUTF8(text, nil), commandLineCut...)
}

// checkCommandName keeps a name from the settings from being read as a flag, a path or a pattern.
func checkCommandName(form lazyPattern, what, name string) error {
	if len(name) <= 512 && form().MatchString(name) {
		return nil
	}
	return result.Invalidf("%q is not the name of a %s", result.Clip(name, 80), what).
		WithFix("Give the plain name of the " + what + " in the settings, without options, spaces or wildcards.")
}
