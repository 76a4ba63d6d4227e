package dashboard

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/mcp"
	"perflab/mcp/agent"
)

// newAsker has a server with the simulated services on the same store, and no port for it.
func newAsker(t *testing.T) *driver {
	t.Helper()
	d := newDriver(t, Options{MCPError: result.Errorf(result.CodeConflict, "cannot listen")})
	lab, err := engine.Open(engine.Options{DataDir: d.dir, Root: t.TempDir(), Demo: true})
	if err != nil {
		t.Fatal(err)
	}
	client, err := agent.Pipe(t.Context(), mcp.NewServer(lab, mcp.Options{DemoURL: d.url}).ServeStdio)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), lab.Close() })
	d.model.options.Agent = client
	if d.model.options.Model, err = agent.NewModel(""); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *driver) enter(line string) {
	d.send(tea.PasteMsg{Content: line})
	d.press(tea.KeyEnter)
}

func TestAQuestionIsAnsweredAfterAQuestionBack(t *testing.T) {
	d := newAsker(t)
	d.typeText(":")
	d.enter("Why is it failing?")
	d.await("✓ list_services", "Which service", "Reply:")
	d.enter("payment")
	d.await("✓ get_logs", "SQL-Server-01", "y copy")
	d.typeText("y")
	d.await("Copied: I found no time range")

	d.typeText(":")
	d.enter("为什么支付服务在过去 15 分钟内一直返回 HTTP 500 错误？")
	d.await("数据库超时", "y copy")
	for _, size := range [][2]int{{1, 1}, {7, 5}, {41, 12}, {80, 24}} {
		d.send(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		d.screen() // no size panics
	}
	d.typeText("g")
	d.await("› Why is it failing?", "more lines")

	d.typeText(":draft")
	d.press(tea.KeyUp)
	d.await("Ask: 为什么")
	d.press(tea.KeyUp)
	d.await("Ask: Why is it failing?")
	d.press(tea.KeyDown)
	d.press(tea.KeyDown)
	d.await("Ask: draft")
}

func TestAnAskedTestShowsLiveUntilEscStopsIt(t *testing.T) {
	d := newAsker(t)
	d.typeText(":")
	d.enter("Load test /fast for 5 minutes with 1 user")
	d.await("run_load_test", "● running", "by agent:perflab-ask")
	d.press(tea.KeyTab)
	d.await("1 of 1", "● running")
	d.typeText(":")
	d.await("● working…")
	d.press(tea.KeyEscape)
	d.await("stopped before there was an answer")
	d.press(tea.KeyEscape)
	d.await("1 of 1", "■ stopped")
}

func TestWideCharactersLineUp(t *testing.T) {
	const text = "支付服务在过去 15 分钟内（SQL-Server-01）一直超时，请检查 a-word-that-is-longer-than-the-line。"
	for width := 4; width < 40; width++ {
		lines := flowed(text, width)
		for _, line := range lines {
			if widthOf(line) > width || strings.HasPrefix(line, "，") {
				t.Fatalf("at %d cells: %q", width, lines)
			}
		}
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("at %d cells, text is lost: %q", width, lines)
		}
	}

	s := newStill(t, false)
	s.show(":支付a", 80, 24)
	if cursor := s.View().Cursor; cursor.X != len(" Ask: ")+5 || cursor.Y != 22 {
		t.Errorf("the cursor is at %v", cursor.Position)
	}
	s.typeText(strings.Repeat("服务", 30) + "尾")
	if line := strings.Split(s.View().Content, "\n")[22]; !strings.HasSuffix(line, "尾") || s.View().Cursor.X != widthOf(line) {
		t.Errorf("the cursor is at %d in %q", s.View().Cursor.X, line)
	}
}
