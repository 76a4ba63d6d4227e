package engine

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for the zones of logs, on a machine that has no table of its own

	"perflab/analysis/mask"
	"perflab/analysis/names"
	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/guard"
	"perflab/engine/logsource"
)

// service is one that has logs.
type service struct {
	name string
	guard.Service
	// simulated stands in for the settings of a service of the demo.
	simulated logsource.Remote
}

func (s service) names() []string { return append([]string{s.name}, s.Aliases...) }

func (l *Lab) services(caller Caller) ([]service, error) {
	configured, err := l.policy.For(caller).Services()
	byName := map[string]service{}
	for _, s := range l.simulated {
		byName[s.Name] = service{name: s.Name, Service: guard.Service{Service: config.Service{Aliases: s.Aliases}}, simulated: s}
	}
	for name, s := range configured {
		byName[name] = service{name: name, Service: s}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b service) int { return strings.Compare(a.name, b.name) }), err
}

const addServices = "Give the path of a log file in place of the name, or write perflab.yaml like this: services: {NAME: {files: [app.log]}}. A person can also start perflab with --demo."

// Services lists those whose logs can be read.
func (l *Lab) Services(caller Caller) (result.Services, error) {
	all, err := l.services(caller)
	list := result.Services{Services: []result.Service{}, NextStep: "Read the logs of one with `perflab logs SERVICE`."}
	for _, s := range all {
		shown := result.Service{Name: s.name, Aliases: s.Aliases, Source: cmp.Or(result.Join(s.Sources()), "none"), Simulated: s.simulated != nil}
		for _, url := range s.URLs {
			shown.URLs = append(shown.URLs, mask.Prose(url))
		}
		if shown.Simulated {
			shown.Source = s.simulated.String()
		}
		list.Services = append(list.Services, shown)
	}
	if len(all) == 0 {
		list.NextStep = "No service is set up. " + addServices
	}
	return list, err
}

// findService takes a name or an alias however it is spelt, as long as it can mean only one.
func findService(all []service, name string) (service, error) {
	var known []string
	for _, s := range all {
		known = append(known, s.name)
	}
	found := names.Match(name, all, service.names)
	problem := result.Errorf(result.CodeNotFound, "there is no service %q", result.Clip(name, 80))
	switch {
	case len(all) == 0:
		return service{}, result.Errorf(result.CodeNotFound, "no service is set up").WithFix(addServices)
	case strings.TrimSpace(name) == "":
		problem = result.Invalidf("the service's name is empty")
		problem.Nearest = known[:min(len(known), 10)]
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		problem, all = result.Invalidf("%q can mean several services", result.Clip(name, 80)), found
		fallthrough
	default:
		for _, s := range names.Nearest(name, all, service.names, 5) {
			problem.Nearest = append(problem.Nearest, s.name)
		}
	}
	problem.Message += "; the nearest are " + result.Join(problem.Nearest)
	return service{}, problem.WithFix("Use one of those names. `perflab logs --list` gives them all.")
}

func loadZone(name string) (*time.Location, error) {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	zone, err := time.LoadLocation(cmp.Or(name, "Local"))
	if err != nil {
		return nil, result.Invalidf("%q is not a time zone", result.Clip(name, 60)).WithFix("Write it like Europe/Berlin, UTC or +03:00.")
	}
	return zone, nil
}

func (s service) path(path string) string {
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		return filepath.Join(config.Home(), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// open readies the source of s for a window. It adds the source's credentials to secrets.
func (l *Lab) open(ctx context.Context, s service, options logsource.FileOptions, secrets *mask.Masker) (logsource.Source, error) {
	if kinds := s.Sources(); len(kinds) != 1 && s.simulated == nil {
		return nil, result.Invalidf("the service %s has %s in the settings", s.name, result.Plural(len(kinds), "source")).
			WithFix("Give it exactly one of files, elasticsearch, opensearch, loki, docker, compose, kubernetes and journald.")
	}
	if len(s.Files) == 0 {
		remote, err := l.remote(ctx, s, secrets)
		return logsource.Within(remote, options.Window, options.Zone, logsource.DefaultBudget), err
	}
	var patterns []string
	for _, pattern := range s.Files {
		patterns = append(patterns, s.path(pattern))
	}
	paths, err := logsource.Paths(s.Guard, patterns, true)
	if err != nil {
		return nil, err
	}
	options.Dir = s.Dir
	return logsource.OpenFiles(ctx, s.Guard, paths, options)
}

func (l *Lab) remote(ctx context.Context, s service, secrets *mask.Masker) (logsource.Remote, error) {
	if s.simulated != nil {
		return s.simulated, nil
	}
	if search := cmp.Or(s.Elasticsearch, s.OpenSearch); search != nil {
		e, err := l.endpoint(ctx, s, search.Server, secrets)
		return logsource.NewSearch(e, *search, s.name), err
	}
	if s.Loki != nil {
		e, err := l.endpoint(ctx, s, s.Loki.Server, secrets)
		return logsource.NewLoki(e, *s.Loki, s.name), err
	}
	switch err := s.Guard.CheckCommand(s.Sources()[0]); {
	case err != nil:
		return nil, err
	case s.Docker != "":
		return logsource.NewDocker(s.Docker)
	case s.Compose != "":
		return logsource.NewCompose(s.Compose, s.Dir)
	case s.Kubernetes != nil:
		return logsource.NewKubernetes(*s.Kubernetes)
	default:
		return logsource.NewJournald(s.Journald)
	}
}

// endpoint treats a store of logs as any request is treated, with the same rules on hosts, variables and files.
func (l *Lab) endpoint(ctx context.Context, s service, server config.Server, secrets *mask.Masker) (logsource.Endpoint, error) {
	if server.URL == "" {
		return logsource.Endpoint{}, result.Invalidf("the source of %s has no url", s.name).WithFix("Add one to the settings, such as http://localhost:9200.")
	}
	req := result.Request{URL: server.URL, CACert: s.path(server.CACert)}
	for _, name := range config.SortedKeys(server.Headers) {
		req.Headers = append(req.Headers, name+": "+server.Headers[name])
	}
	p, err := s.Guard.Compile(req)
	if err == nil {
		err = s.Guard.CheckTarget(ctx, p, l.network)
	}
	if err != nil {
		return logsource.Endpoint{}, err
	}
	*secrets = *p.Secrets
	message := p.Steps[0].Message
	e := logsource.Endpoint{URL: message.Origin.String() + strings.TrimSuffix(message.Target, "/"), Shown: p.Stored.URL}
	e.Client, e.Header = l.httpClient(s.Guard, p)
	return e, nil
}

// serviceOfTest names the service that a result sent its load to, if the settings tell.
func (l *Lab) serviceOfTest(all []service, ref string) string {
	r, err := l.store.Get(ref)
	if err != nil || r.Request == nil {
		return ""
	}
	if i := answering(all, r.Request.URL); i >= 0 {
		return all[i].name
	}
	return ""
}

// isFile reports whether the caller may read a file of that name. A name without an extension is more likely a mistyped service.
func (l *Lab) isFile(caller Caller, path string) bool {
	found, _ := l.policy.For(caller).Glob(path) // what is no pattern names no file
	return len(found) > 0 && filepath.Ext(path) != ""
}
