package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
)

// question takes the keyboard, on the line above the footer. It is answered with one key, or with a line of text.
type question struct {
	label   string
	keys    []key.Binding
	choices map[string]tea.Cmd

	input  textinput.Model
	submit func(text string) tea.Cmd
	// changed, unless nil, follows the typing. Esc gives it an empty text.
	changed func(text string) tea.Cmd
	// earlier lines can be recalled, the last first. recalled counts back through them from the draft.
	earlier  []string
	recalled int
	draft    string
}

var keyCancel = letter("esc", "cancel")

// choose asks for one key. Any that is no choice cancels.
func choose(label string, choices map[string]tea.Cmd, hints ...key.Binding) *question {
	return &question{label: label, choices: choices, keys: append(hints, keyCancel)}
}

func (s *shared) newInput(placeholder string) textinput.Model {
	input := textinput.New()
	input.Prompt, input.Placeholder = "", report.Safe(placeholder)
	look := input.Styles()
	look.Cursor.Blink, look.Blurred.Text = false, look.Focused.Text
	look.Focused.Placeholder, look.Blurred.Placeholder = s.styles.faint, s.styles.faint
	look.Cursor.Color = s.styles.accent.GetForeground() // the default is white, also on white
	input.SetStyles(look)
	return input
}

func (s *shared) askText(label, text, placeholder string, submit func(string) tea.Cmd) *question {
	q := &question{label: label, input: s.newInput(placeholder), submit: submit, keys: []key.Binding{letter("enter", "done"), keyCancel}}
	q.input.SetValue(text)
	q.input.Focus()
	return q
}

// askUntilDone asks again, with the text as it was typed, for as long as work refuses it.
func (s *shared) askUntilDone(label, text, placeholder string, work func(text string) (done string, err error)) tea.Msg {
	return askMsg{s.askText(label, text, placeholder, func(typed string) tea.Cmd {
		return func() tea.Msg {
			done, err := work(strings.TrimSpace(typed))
			if err != nil {
				return tea.BatchMsg{send(noticeMsg{err: err}), send(reaskMsg(func() tea.Msg { return s.askUntilDone(label, typed, placeholder, work) }))}
			}
			return noticeMsg{text: done}
		}
	})}
}

// reaskMsg makes its question on the screen's goroutine, which owns the styles.
type reaskMsg func() tea.Msg

func (q *question) press(msg tea.KeyPressMsg) (cmd tea.Cmd, done bool) {
	switch name := msg.String(); {
	case q.submit == nil:
		return q.choices[name], true
	case name == "enter":
		return q.submit(q.input.Value()), true
	case name == "esc" && q.changed != nil:
		return q.changed(""), true
	case name == "esc":
		return nil, true
	case key.Matches(msg, keyRecall):
		q.recall(-stride(msg, 0))
		return nil, false
	default:
		return q.edit(msg), false
	}
}

func (q *question) edit(msg tea.Msg) (cmd tea.Cmd) {
	if q.submit == nil {
		return nil
	}
	if q.input, cmd = q.input.Update(msg); q.changed != nil {
		return tea.Batch(cmd, q.changed(q.input.Value()))
	}
	return cmd
}

// recall moves through the earlier lines, and back to what was being typed.
func (q *question) recall(by int) {
	if q.recalled == 0 {
		q.draft = q.input.Value()
	}
	q.recalled = min(max(q.recalled+by, 0), len(q.earlier))
	if q.input.SetValue(q.draft); q.recalled > 0 {
		q.input.SetValue(q.earlier[len(q.earlier)-q.recalled])
	}
	q.input.CursorEnd()
}

// view scrolls the text by cells and gives the cursor's column, since the input counts a wide character as one.
func (q *question) view(s *shared) (line string, column int) {
	line = " " + s.styles.warning.Bold(true).Render(report.Safe(q.label)) + " "
	text, at := []rune(report.Safe(q.input.Value())), q.input.Position()
	if len(text) == 0 {
		return line + s.styles.faint.Render(q.input.Placeholder), widthOf(line)
	}
	const widestCharacter = 2
	from := at
	for room := s.width - widthOf(line) - widestCharacter; from > 0 && widthOf(string(text[from-1:at])) <= room; {
		from--
	}
	return line + string(text[from:]), widthOf(line + string(text[from:at]))
}
