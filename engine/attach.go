package engine

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/guard"
	"perflab/engine/plan"
	"perflab/engine/probe"
	"perflab/engine/recorder"
	"perflab/engine/recorder/jvm"
)

// recordings is the folder for files that are on their way into the store.
func (l *Lab) recordings() string {
	dir, _ := filepath.Abs(filepath.Join(l.store.Dir(), "recordings")) // the store was opened by that path
	return dir
}

// Attachable lists the JVMs that can be recorded.
func (*Lab) Attachable(ctx context.Context) (result.Attachables, error) {
	found, err := jvm.List(ctx)
	list := result.Attachables{JVMs: found, NextStep: "Record one by giving its pid to `perflab profile TARGET`."}
	if len(found) == 0 {
		list.NextStep = "No JVM of this user runs here. Give `perflab profile TARGET` the URL of a Go program's pprof, " +
			"or the address of Node's inspector, such as localhost:9229. To record a program from its start, use `perflab profile --prepare RUNTIME`."
	}
	return list, err
}

// program is a target that can be recorded.
type program struct {
	recorder.Source
	// pid is zero where it is not known, and host is empty where the target was a process.
	pid  int
	host string
	// runtime stands in for both where a program has recorded itself.
	runtime result.Runtime
}

// programOf takes the id of a process. A person or an agent who names one has asked for all of its ports to be tried.
func (l *Lab) programOf(ctx context.Context, g *guard.Guard, pid int, named bool) (program, error) {
	if probe.CheckPID(ctx, pid) != nil || pid <= 0 {
		return program{}, result.Errorf(result.CodeNotFound, "there is no process %d", pid).
			WithFix("Write a port with its host, such as localhost:9229. Give no target to list the JVMs that can be attached to.")
	}
	p := probe.ProcessOf(pid)
	name, notJava := jvm.Check(ctx, pid)
	if notJava == nil {
		return program{Source: &recorder.JVM{PID: pid, Name: name, Dir: l.recordings()}, pid: pid}, nil
	} else if result.AsError(notJava).Code != result.CodeInvalid {
		return program{}, notJava
	}
	usual := map[result.Runtime]int{result.Go: 6060, result.Node: 9229}[p.Runtime]
	for _, port := range p.Ports(ctx) {
		if usual == 0 || !named && port != usual {
			continue
		}
		if plan, err := g.Compile(result.Request{URL: "localhost:" + strconv.Itoa(port)}); err == nil {
			if source, err := recorder.At(ctx, l.profileEndpoint(g, plan)); err == nil && source != nil {
				return program{Source: source, pid: pid}, nil
			}
		}
	}
	return program{}, offersNoProfile(fmt.Sprintf("%s (pid %d)", p.Name, pid), p.Runtime)
}

func offersNoProfile(target string, runtime result.Runtime) error {
	const file = ", and give the file to `perflab profile FILE`."
	return result.Errorf(result.CodeNotFound, "%s offers no profile", target).WithFix(cmp.Or(map[result.Runtime]string{
		result.Go: "Import net/http/pprof in it, and serve http.DefaultServeMux on localhost:6060. Under a load test, name any other address with --pprof-url.",
		result.Node: "Start it with node --inspect, or open its inspector now with kill -USR1 PID. If its port is not 9229, give its address to a load test with --pprof-url. " +
			"Or record it from its start, with `perflab profile --prepare RUNTIME`.",
		result.Python: "Record it with py-spy record -f speedscope -p PID" + file,
		result.DotNet: "Record it with dotnet-trace collect -p PID --format speedscope" + file,
	}[runtime], "Go needs net/http/pprof, Node its inspector, and a JVM has to run on this machine as this user. Record anything else with its own profiler"+file))
}

func (l *Lab) profileEndpoint(g *guard.Guard, p *plan.Plan) recorder.Endpoint {
	message := p.Steps[0].Message
	location, err := url.Parse(message.Origin.String() + message.Target)
	if err != nil { // a target may hold a % that net/url refuses, and then names no profile
		location, _ = url.Parse(message.Origin.String())
	}
	e := recorder.Endpoint{URL: location, Shown: p.Stored.URL}
	e.Client, e.Header = l.httpClient(g, p)
	return e
}

// programAt looks on p's server, and then at the process behind it. pid names that process, if it is known.
func (l *Lab) programAt(ctx context.Context, g *guard.Guard, p *plan.Plan, pid int) (program, error) {
	origin := p.Steps[0].Message.Origin
	if pid == 0 && !p.Stored.Rerouted() {
		pid = probe.ListenerOn(ctx, origin)
	}
	var source recorder.Source
	var err error
	if pid == 0 || probe.ProcessOf(pid).Runtime != result.JVM {
		source, err = recorder.At(ctx, l.profileEndpoint(g, p))
	}
	switch {
	case err == nil && source != nil:
		return program{Source: source, pid: pid, host: origin.Host}, nil
	case pid != 0 && (err == nil || result.AsError(err).Code == result.CodeCredentials):
		found, ofProcess := l.programOf(ctx, g, pid, false)
		if ofProcess == nil {
			return found, nil
		}
		return program{}, cmp.Or(err, ofProcess)
	default:
		return program{}, cmp.Or(err, offersNoProfile(p.Stored.URL, ""))
	}
}

// overHTTP takes the URL that Node prints for its inspector. It drops the path, which lets whoever knows it run code in the program.
func overHTTP(target string) string {
	if scheme, rest, _ := strings.Cut(target, "://"); scheme == "ws" || scheme == "wss" {
		host, _, _ := strings.Cut(rest, "/")
		return "http" + scheme[2:] + "://" + host
	}
	return target
}

// programNamed checks a target at once, and finds it now unless a person has to allow its host first.
func (l *Lab) programNamed(ctx context.Context, g *guard.Guard, target string) (find func(context.Context) (program, error), shown string, err error) {
	if pid, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(strings.ToLower(target), "pid"))); err == nil {
		found, err := l.programOf(ctx, g, pid, true)
		return func(context.Context) (program, error) { return found, nil }, fmt.Sprint(found.Source), err
	}
	if file, err := g.Open(target); err == nil {
		_ = file.Close()
		return nil, "", result.Invalidf("%s is a file, and no running program", target).WithFix("Give it to `perflab profile FILE`.")
	}
	p, err := g.Compile(result.Request{URL: overHTTP(target)})
	if err == nil {
		err = g.CheckTarget(ctx, p, l.network)
	}
	if err != nil {
		return nil, "", err
	}
	if len(g.Pending()) > 0 {
		return func(ctx context.Context) (program, error) { return l.programAt(ctx, g, p, 0) }, p.Stored.URL, nil
	}
	found, err := l.programAt(ctx, g, p, 0)
	return func(context.Context) (program, error) { return found, nil }, fmt.Sprint(found.Source), err
}

// profiler finds the program behind a test's target, and puts the form of req's pprof URL that may be stored into p.
// A run that asks for a profile fails at once if there is none to be had.
func (l *Lab) profiler(ctx context.Context, g *guard.Guard, p *plan.Plan, req result.Request) (experiment.Profiler, error) {
	// The URL's path and credentials are for the test alone.
	place := result.Request{URL: cmp.Or(overHTTP(req.PprofURL), p.Steps[0].Message.Origin.String()), Resolve: req.Resolve, Proxy: req.Proxy}
	if req.PprofURL == "" {
		place.UnixSocket = req.UnixSocket
	}
	compiled := sync.OnceValues(func() (*plan.Plan, error) { return beside(g, p, place) })
	profiler := func(ctx context.Context, server *result.Server) (recorder.Source, error) {
		at, err := compiled()
		if err != nil {
			return nil, err
		}
		pid := 0
		if req.PprofURL == "" {
			at.Stored.URL, pid = p.Secrets.Echoes(at.Stored.URL), cmp.Or(req.PID, cmp.Or(server, &result.Server{}).PID)
		}
		found, err := l.programAt(ctx, g, at, pid)
		return found.Source, err
	}
	if req.PprofURL != "" {
		at, err := compiled()
		if err == nil {
			p.Stored.PprofURL, err = p.Secrets.Echoes(at.Stored.URL), g.CheckTarget(ctx, at, l.network)
		}
		if err != nil {
			return nil, err
		}
	}
	if (req.Profile || req.PprofURL != "") && len(g.Pending()) == 0 {
		if _, err := profiler(ctx, nil); err != nil {
			return nil, err
		}
	}
	return profiler, nil
}
