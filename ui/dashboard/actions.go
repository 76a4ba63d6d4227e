package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// actionKeys are those that act takes, wherever a result is selected.
func actionKeys(s result.Summary) []key.Binding {
	some, ended := s.ID != "", s.ID != "" && !s.Status.Active()
	return []key.Binding{
		when(keyRerun, ended && s.Kind != result.KindProfile), when(keyHistory, some), when(keySave, ended), when(keyRename, ended), when(keyDelete, ended), when(keyCopy, some), when(keyCommand, some),
	}
}

// act does what a key asks for with one result, or starts a test beside it.
func (s *shared) act(msg tea.KeyPressMsg, r result.Summary) tea.Cmd {
	for _, kind := range formKinds {
		if key.Matches(msg, kind.key) {
			return send(openMsg{newFormScreen(s, kind, r)})
		}
	}
	switch {
	case r.ID == "":
		return nil
	case key.Matches(msg, keyStop):
		return s.do("", func() error { _, err := s.lab.Stop(r.ID); return err })
	case key.Matches(msg, keyProfile):
		return s.openProfile(r.ID)
	case key.Matches(msg, keyRerun) && r.Kind == result.KindProfile:
		return s.collect(r.ID)
	case key.Matches(msg, keyRerun):
		// The person has not typed an agent's URL, so repeating it is held to the agent's rules.
		caller := engine.Caller{Name: person.Name, Agent: strings.HasPrefix(r.StartedBy, "agent:")}
		if caller.Agent {
			caller.Name = r.StartedBy
		}
		return func() tea.Msg { return started(s.lab.Rerun(s.ctx, caller, engine.RerunRequest{Ref: r.ID})) }
	case key.Matches(msg, keyHistory):
		return send(openMsg{&historyScreen{shared: s, target: r.Target}})
	case key.Matches(msg, keyRename):
		return send(s.askUntilDone("Name "+r.ID+":", r.Name, "none", func(name string) (string, error) {
			_, err := s.lab.Rename(r.ID, name)
			return "", err
		}))
	case key.Matches(msg, keyDelete):
		return s.confirmDelete([]string{r.ID})
	case key.Matches(msg, keySave):
		return s.askFormat([]string{r.ID})
	case key.Matches(msg, keyCopy):
		return copyText(r.ID)
	case key.Matches(msg, keyCommand):
		return func() tea.Msg {
			command, err := s.lab.Command(r.ID)
			if err != nil {
				return noticeMsg{err: err}
			}
			return copyText(command)()
		}
	}
	return nil
}

// copyText also shows the text, since not every terminal lets a program set the clipboard.
func copyText(text string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(text), send(noticeMsg{text: "Copied: " + text}))
}

// do runs work away from the screen, and then says done or what went wrong.
func (s *shared) do(done string, work func() error) tea.Cmd {
	return func() tea.Msg { return noticeMsg{done, work()} }
}

func (s *shared) confirmDelete(ids []string) tea.Cmd {
	remove := s.do("Deleted "+result.Join(ids)+".", func() error { _, err := s.lab.Remove(ids); return err })
	return send(askMsg{choose("Delete "+result.Join(ids)+" for good?", map[string]tea.Cmd{"y": remove}, letter("y", "delete"))})
}

func (s *shared) askFormat(ids []string) tea.Cmd {
	keep := func(name, content string, err error) tea.Msg {
		var path string
		if err == nil {
			path, err = s.lab.Keep(name, content)
		}
		return noticeMsg{"Saved " + path, err}
	}
	choices, hints := map[string]tea.Cmd{}, []key.Binding{}
	for _, format := range report.Formats {
		hints = append(hints, letter(format.Name[:1], format.Name))
		choices[format.Name[:1]] = func() tea.Msg {
			r, err := s.lab.Report(ids, format.Name)
			return keep(r.FileName(), r.Content, err)
		}
	}
	if len(ids) == 1 {
		hints = append(hints, letter("b", "baseline file"))
		choices["b"] = func() tea.Msg {
			content, id, err := s.lab.SaveBaseline(ids[0])
			return keep("perflab-"+id+".json", string(content), err)
		}
	}
	return send(askMsg{choose("Save "+result.Join(ids)+" as which format?", choices, hints...)})
}
