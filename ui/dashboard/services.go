package dashboard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// servicesScreen lists the services that have logs.
type servicesScreen struct {
	*shared
	reader
	all   []result.Service
	query string
	at    int
	// path is the last one typed, so that a slip in it can be mended.
	path string
}

func (s *servicesScreen) load() tea.Cmd {
	return read(s.ctx, &s.reader, func(context.Context) (result.Services, error) { return s.logs.Services(person) },
		func(list result.Services) { s.all, s.at = list.Services, 0 })
}

func (s *servicesScreen) matching() []result.Service {
	return slices.DeleteFunc(slices.Clone(s.all), func(service result.Service) bool {
		return !strings.Contains(strings.ToLower(service.Name+" "+result.Join(service.Aliases)), strings.ToLower(s.query))
	})
}

func (s *servicesScreen) filtered() bool { return s.query != "" }

func (s *servicesScreen) filterBy(query string) tea.Cmd {
	s.query, s.at = strings.TrimSpace(query), 0
	return nil
}

func (s *servicesScreen) filterQuestion() *question {
	q := s.askText("Filter:", s.query, "part of a service's name or alias", s.filterBy)
	q.changed = s.filterBy
	return q
}

func (s *servicesScreen) keys() []key.Binding {
	some := len(s.matching()) > 0
	return []key.Binding{wayBack(s), when(keyMove, some), when(keyOpen, some), keyFile, when(keyFilter, some), keyReload}
}

// wayBack is what Esc does next.
func wayBack(s filterScreen) key.Binding {
	if s.filtered() {
		return keyUnfilter
	}
	return keyBack
}

func (s *servicesScreen) update(msg tea.Msg) tea.Cmd {
	press, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return nil
	}
	switch services := s.matching(); {
	case key.Matches(press, keyMove):
		s.at = moved(s.at, press, s.height/2, len(services)-1)
	case key.Matches(press, keyOpen) && len(services) > 0:
		return send(openMsg{newLogsScreen(s.shared, engine.LogsRequest{Service: services[s.at].Name, Since: new(usualWindow)})})
	case key.Matches(press, keyUnfilter):
		return s.filterBy("")
	case key.Matches(press, keyReload):
		return s.load()
	}
	return nil
}

func (s *servicesScreen) fileQuestion() *question {
	return s.askText("Log file:", s.path, "a file, a folder or a glob such as logs/**/*.log", s.openFile)
}

func (s *servicesScreen) openFile(typed string) tea.Cmd {
	path := strings.TrimSpace(typed)
	if s.path = path; path == "" {
		return nil
	}
	return send(openMsg{newLogsScreen(s.shared, engine.LogsRequest{Files: []string{expandHome(path)}})})
}

// expandHome does what a shell would, since none stands between a prompt and the engine.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}

func (s *servicesScreen) view() []string {
	st, services := s.styles, s.matching()
	var about string
	if s.filtered() {
		about = st.accent.Render("/" + report.Safe(s.query))
	}
	lines := []string{"", s.titleBar(&s.reader, st.title.Render("Logs"), about), ""}
	switch {
	case len(services) > 0:
		g := newGrid(s.shared, []column[result.Service]{
			{"SERVICE", 24, 0, left, plainCell(func(s result.Service) string { return s.Name })},
			{"SOURCE", min(s.width/3, 40), 50, left, plainCell(func(s result.Service) string { return s.Source })},
			{"ALIASES, URLS", 0, 70, left, plainCell(func(s result.Service) string { return result.Join(slices.Concat(s.Aliases, s.URLs)) })},
		})
		lines = append(append(lines, g.around(services, s.at, max(s.height-6-len(s.readFailure(&s.reader)), 1))...), "")
	case s.filtered():
		lines = append(lines, " No service matches. Press "+st.key.Render("esc")+" to see them all.", "")
	case !s.reading() && s.problem == nil:
		lines = append(lines, " No service is set up. Name yours in "+st.title.Render("perflab.yaml")+", and press "+st.key.Render("r")+":", "",
			st.accent.Render("   services:"), st.accent.Render("     payments:"), st.accent.Render("       files: [logs/payments.log]"),
			st.accent.Render("       urls: [http://localhost:8080]")+st.faint.Render("   # its tests then show what it logged"), "")
		lines = slices.Concat(lines, wrap(st.faint.Render("In place of files: elasticsearch, opensearch, loki, docker, compose, kubernetes or journald. For sample services, start with: perflab --demo"), s.width), []string{""})
	}
	return slices.Concat(lines, s.readFailure(&s.reader), []string{" Press " + st.key.Render("f") + " to read a file or a glob, which needs no settings."})
}
