package plan

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Order is how the rows of a table are handed out.
type Order string

// The orders.
const (
	InTurn Order = "in_turn"
	Random Order = "random"
	Once   Order = "once"
)

// noDelimiter is that of a file with one column, whose values may hold anything.
const noDelimiter = '\x1f'

const titleFix = "Let the first row name every column, with no title or note above it, and put quotes around a value that holds the delimiter or a quote."

// Table is a CSV file. Its cells lie end to end, which costs four bytes for each beside its text.
type Table struct {
	Name  string
	Order Order
	// PerUser says that a user keeps its row, because it set itself up with it.
	PerUser bool

	columns []string
	cells   []byte
	ends    []uint32
}

// Rows counts those below the header.
func (t *Table) Rows() int { return (len(t.ends) - 1) / len(t.columns) }

func (t *Table) cell(row, column int) []byte {
	at := row*len(t.columns) + column
	return t.cells[t.ends[at]:t.ends[at+1]]
}

// read takes a file as spreadsheets and people save one. It skips rows without any value.
func (t *Table) read(path string, file []byte, delimiter string) error {
	text := result.Text(file)
	if line := result.UndecodedLine(file, text); line > 0 {
		return result.Invalidf("line %d of %s is not UTF-8, so its letters could be those of several encodings", line, path).WithFix("Save it as CSV UTF-8.")
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	comma, err := delimiterOf(path, text, delimiter)
	if err != nil {
		return err
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = comma, -1, true, comma != '\t'
	t.cells, t.ends = make([]byte, 0, len(text)), make([]uint32, 1, 1+bytes.Count(text, []byte{byte(comma)})+bytes.Count(text, []byte("\n")))
	for start := int64(0); ; start = reader.InputOffset() {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && comma == noDelimiter {
			return result.Invalidf("%s is not CSV of one column, as its first row makes it: %v", path, err).WithFix(titleFix)
		} else if err != nil {
			return result.Invalidf("%s is not CSV: %v", path, err).WithFix(`Put a value with a quote in it between quotes, and double its own: "5"" disk".`)
		}
		// Space that was typed around a value is no part of it, unless quotes hold it.
		raw := text[start:reader.InputOffset()]
		for i, value := range record {
			if trimmed := strings.TrimSpace(value); trimmed != value && !bytes.Contains(raw, []byte(`"`+strings.ReplaceAll(value, `"`, `""`)+`"`)) && !strings.Contains(value, "\n") {
				record[i] = trimmed
			}
		}
		given := len(record)
		for len(record) > 0 && record[len(record)-1] == "" {
			record = record[:len(record)-1]
		}
		switch line, _ := reader.FieldPos(0); {
		case len(record) == 0 || t.columns == nil && strings.HasPrefix(record[0], "sep="):
		case t.columns == nil:
			t.columns = slices.Clone(record)
		case len(record) > len(t.columns) && len(t.ends) == 1:
			return result.Invalidf("line %d of %s has %s, and its first row only %d", line, path, result.Plural(given, "value"), len(t.columns)).WithFix(titleFix)
		case len(record) > len(t.columns) || given < len(t.columns):
			return result.Invalidf("line %d of %s has %s, and its first row %d", line, path, result.Plural(given, "value"), len(t.columns)).
				WithFix("Give each row a value for each column, and put quotes around one that holds the delimiter.")
		default:
			for _, value := range record[:len(t.columns)] {
				t.cells = append(t.cells, value...)
				t.ends = append(t.ends, uint32(len(t.cells)))
			}
		}
	}
	if len(t.ends) == 1 {
		return result.Invalidf("%s has no rows of data", path).WithFix("Name the columns in its first row, and put the values below.")
	}
	return nil
}

// delimiterOf goes by the first row, or by the line that Excel puts before it.
func delimiterOf(path string, text []byte, given string) (rune, error) {
	head, _, _ := bytes.Cut(bytes.TrimLeft(text, " \r\n"), []byte("\n"))
	if named, found := bytes.CutPrefix(bytes.Trim(head, "\"\r"), []byte("sep=")); found && given == "" {
		given = string(named)
	}
	if given = strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(given); given == "" {
		quoted := false
		for _, c := range string(head) {
			if quoted = quoted != (c == '"'); !quoted && strings.ContainsRune(",;\t", c) && !strings.ContainsRune(given, c) {
				given += string(c)
			}
		}
	}
	switch {
	case given == "":
		return noDelimiter, nil
	case len(given) > 1 || strings.ContainsAny(given, "\"\r\n"):
		return 0, result.Invalidf("the values of %s could be divided by any of %q", path, given).WithFix("Set delimiter: to the one that divides them.")
	default:
		return rune(given[0]), nil
	}
}
