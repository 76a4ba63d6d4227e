package dashboard

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
)

func TestManyWorkersLeaveRoomAndTheTroubledComeFirst(t *testing.T) {
	s := newStill(t, false)
	r := result.Result{Missing: &result.Missing{SharePct: 0.5, From: 12}}
	for n := range 200 {
		r.Workers = append(r.Workers, result.Worker{Name: fmt.Sprint("w", n, "\x1b[2J")})
	}
	r.Workers[150].Limit, r.Workers[170].Silent, r.Workers[199].Lost = "its CPU", true, true
	for width := 1; width < 170; width += 13 {
		s.send(tea.WindowSizeMsg{Width: width, Height: 24})
		for room := -1; room < 40; room++ {
			if lines := s.workerLines(r, room); len(lines) < 1 || len(lines) > min(max(room, 1), 10) || strings.Contains(strings.Join(lines, ""), "\x1b[2J") {
				t.Fatalf("in %d lines it shows %q", room, lines)
			}
		}
	}
	lines := s.workerLines(r, 6)
	for i, want := range []string{"missing from 12", "(of 200)", "lost", "silent", "at its limit", "w0"} {
		if !strings.Contains(ansi.Strip(lines[i]), want) {
			t.Errorf("line %d lacks %q: %s", i, want, ansi.Strip(lines[i]))
		}
	}
}

func TestFormsAskForWorkersWhereNATSIsSet(t *testing.T) {
	s := newStill(t, false)
	for _, url := range []string{"", "nats://nats.test"} {
		t.Setenv("NATS_URL", url)
		for _, form := range []string{"n", "c", keyDiagnose.Keys()[0], keyCapacity.Keys()[0]} {
			if s.show(form, 80, 24); strings.Contains(ansi.Strip(s.View().Content), "Workers") != (url != "") {
				t.Errorf("with %q the form is:\n%s", url, ansi.Strip(s.View().Content))
			}
		}
	}
	var e entry
	if field := requestFields[0]; field.apply(&e, "many") == nil || field.apply(&e, "3") != nil || e.request.Workers != 3 {
		t.Errorf("it asks for %d workers", e.request.Workers)
	}
}
