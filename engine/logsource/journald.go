package logsource

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"perflab/analysis/result"
)

var (
	journalUnit = lazy(`^\w[\w:.@\\-]*$`)
	// journalRemark begins a line of journalctl's own, such as "-- No entries --".
	journalRemark = []byte("-- ")
	// journalctl says these on stderr and may still succeed.
	journalDenied = troubleWords(`insufficient permissions|not seeing messages from|permission denied`)
	journalAbsent = troubleWords(`no journal files were found`)
	journalBroken = troubleWords(`.*(corrupt|truncated|ignoring file|skipping file).*`)
)

var journalProgram = &logProgram{"journalctl", "Run perflab on the machine whose systemd runs the unit, with journalctl on its PATH.", []programTrouble{
	{journalDenied, result.CodeCredentials, "this user may not read the system's journal", "Add the user to the systemd-journal group and log in again."},
	{journalAbsent, result.CodeSource, "this machine has no journal", "Start systemd-journald, or name the service's files as the source."},
}}

type journalSource struct{ unit string }

// NewJournald reads a systemd unit's entries with journalctl.
func NewJournald(unit string) (Remote, error) {
	if err := checkCommandName(journalUnit, "unit", unit); err != nil {
		return nil, err
	}
	return journalSource{unit}, nil
}

func (j journalSource) String() string { return "journald unit " + j.unit }

func (j journalSource) command(args ...string) logCommand {
	return logCommand{logProgram: journalProgram, args: append([]string{"--no-pager"}, args...), subject: j.String()}
}

func (j journalSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	gaps, err := j.probe(ctx)
	if err != nil {
		return nil, err
	}
	start, end := epochSpan(from, until)
	// In the export format, a huge message can be cut without losing the fields that follow it.
	command := j.command("--unit="+j.unit, fmt.Sprintf("--since=@%d", start/1e9), fmt.Sprintf("--until=@%d", end/1e9+1),
		"--all", "--output=export", "--output-fields=MESSAGE,PRIORITY,SYSLOG_IDENTIFIER,_PID,_TRANSPORT")
	complaint, err := command.run(ctx, func(stdout io.Reader) bool {
		return eachJournalEntry(stdout, func(e *journalEntry) bool {
			return e.time.Before(from) || !e.time.Before(until) || e.emitLines(j.unit, emit)
		})
	}, nil)
	for _, warning := range journalBroken().FindAllString(complaint, -1) {
		gaps.addf("journalctl warns: %s", quoteForeign(warning))
	}
	return gaps, err
}

// probe asks for the unit's last entry in a format for people. In one for programs, journalctl succeeds in silence
// alike for a quiet unit, an unknown one, a journal that is closed to this user, and no journal at all.
func (j journalSource) probe(ctx context.Context) (gaps gapList, err error) {
	known := false
	complaint, err := j.command("--unit="+j.unit, "--lines=1", "--output=short").run(ctx, func(stdout io.Reader) bool {
		return eachCommandLine(stdout, func(line []byte, _ bool) bool {
			known = known || len(line) > 0 && !bytes.HasPrefix(line, journalRemark)
			return true
		})
	}, nil)
	switch denied := journalDenied().MatchString(complaint); {
	case err != nil:
		return nil, err
	case !known && (denied || journalAbsent().MatchString(complaint)):
		return nil, j.command().explain(complaint)
	case !known:
		return nil, j.unknown(ctx)
	case denied:
		gaps.addf("This user may read only part of the journal. Members of the systemd-journal group read all of it.")
	}
	return gaps, nil
}

func (j journalSource) unknown(ctx context.Context) error {
	units, err := j.command("--field=_SYSTEMD_UNIT").output(ctx)
	if err != nil {
		return err
	}
	return result.Errorf(result.CodeNotFound, "the journal holds nothing of unit %s; the nearest units are: %s", j.unit, listAlike(j.unit, strings.Fields(units))).
		WithFix("Set journald in the settings to a system unit that `systemctl list-units --all` lists.")
}

type journalEntry struct {
	time                              time.Time
	message                           []byte
	priority, program, pid, transport string
}

func (e *journalEntry) emitLines(unit string, emit func(Entry) bool) bool {
	entry := Entry{Stream: cmp.Or(e.program, unit), Time: e.time, Level: e.level()}
	if e.pid != "" {
		entry.Stream += "[" + e.pid + "]"
	}
	for line := range bytes.Lines(e.message) {
		if entry.Text = bytes.TrimRight(line, "\r\n"); !emit(entry) {
			return false
		}
	}
	return true
}

func (e *journalEntry) level() result.LogLevel {
	priority, err := strconv.Atoi(e.priority)
	// Whatever a service prints gets priority 6, a crash included, so that is no opinion.
	if err != nil || priority == 6 && e.transport == "stdout" {
		return 0
	}
	return result.SyslogLevel(priority)
}

func (e *journalEntry) set(name string, value []byte, cut bool) {
	switch name {
	case "__REALTIME_TIMESTAMP":
		if micros, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			e.time = time.UnixMicro(micros)
		}
	case "MESSAGE":
		if e.message = append(e.message[:0], value...); cut {
			e.message = markCommandCut(e.message)
		}
	case "PRIORITY":
		e.priority = string(value)
	case "SYSLOG_IDENTIFIER":
		e.program = string(value)
	case "_PID":
		e.pid = string(value)
	case "_TRANSPORT":
		e.transport = string(value)
	}
}

// eachJournalEntry reads the journal export format, and reports whether each wanted every entry.
// A field is NAME=value on a line, or its name on a line and then a length and bytes. An empty line ends an entry.
func eachJournalEntry(r io.Reader, each func(*journalEntry) bool) bool {
	reader := bufio.NewReaderSize(r, maxCommandLine)
	var entry journalEntry
	for {
		line, cut, err := readCommandLine(reader)
		if err != nil {
			return true
		}
		switch name, value, isText := bytes.Cut(line, []byte("=")); {
		case len(line) == 0:
			if !entry.time.IsZero() && !each(&entry) {
				return false
			}
			entry = journalEntry{message: entry.message[:0]}
		case isText:
			entry.set(string(name), value, cut)
		case !bytes.HasPrefix(line, journalRemark):
			field := string(name)
			value, cut := readJournalBytes(reader)
			entry.set(field, value, cut)
		}
	}
}

// readJournalBytes leaves a failed read for the next line to find.
func readJournalBytes(reader *bufio.Reader) (value []byte, cut bool) {
	var size uint64
	if binary.Read(reader, binary.LittleEndian, &size) != nil {
		return nil, false
	}
	value = make([]byte, min(size, maxCommandLine))
	n, _ := io.ReadFull(reader, value)
	_, _ = io.CopyN(io.Discard, reader, int64(min(size-uint64(n), math.MaxInt64-1))+1)
	return value[:n], size > maxCommandLine
}
