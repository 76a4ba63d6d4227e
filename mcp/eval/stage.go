package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"perflab/mcp/agent"
)

// stage is the world of one trial: a server with a store and a project of its own, and what the scenario adds.
type stage struct {
	ctx       context.Context
	suite     *suite
	root      string
	client    *agent.Client
	variables map[string]string
	// program is the one that the model may run, if there is one.
	program  *program
	cleanups []func()
}

// preparation sets a part of a scenario up.
type preparation func(s *stage) error

func (s *stage) open(setup []preparation) error {
	dir, err := os.MkdirTemp(s.suite.dir, "trial")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = os.RemoveAll(dir) }) // the suite removes what is left
	if s.root = filepath.Join(dir, "project"); os.Mkdir(s.root, 0o700) != nil {
		return errors.New("cannot create " + s.root)
	}
	// Neither the user's results nor the user's settings, with their hosts and credentials, are within the model's reach.
	env := []string{"PERFLAB_HOME=" + filepath.Join(dir, "store"), "XDG_CONFIG_HOME=" + dir}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PERFLAB_VAR_") {
			env = append(env, name+"=")
		}
	}
	if s.client, err = agent.Start(s.ctx, s.suite.binary, []string{"mcp", "--demo", "--root", s.root}, env, s.root); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = s.client.Close() }) // the verdict stands however the server ends
	// A script without steps says nothing, and so gets only what the server tells every model.
	greeting, err := s.client.Ask(s.ctx, careful{}, "", nil)
	if err != nil {
		return err
	}
	demo := regexp.MustCompile(`(?i)demo[^\n]*?(http://127\.0\.0\.1:\d+)`).FindStringSubmatch(greeting.Instructions)
	if demo == nil {
		return errors.New("the server's instructions do not say where its demo runs")
	}
	s.variables = map[string]string{"demo": demo[1]}
	for _, prepare := range setup {
		if err := prepare(s); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *stage) replacer() *strings.Replacer {
	var pairs []string
	for name, value := range s.variables {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...)
}

func (s *stage) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.root, name), []byte(content), 0o600)
}

func (s *stage) callOf(tool, arguments string) agent.Call {
	return agent.Call{Tool: tool, Arguments: []byte(s.replacer().Replace(arguments))}
}

// use calls a tool, and keeps the id of its result as a variable.
func use(variable, tool, arguments string) preparation {
	return func(s *stage) error {
		made := s.client.Call(s.ctx, s.callOf(tool, arguments))
		if made.Failed {
			return fmt.Errorf("%s: %s", tool, made.Text)
		}
		s.variables[variable] = resultOf(made).Get("result_id").Str
		return nil
	}
}

// meanwhile is like use, but goes on as soon as the test has sent a request.
func meanwhile(variable, tool, arguments string) preparation {
	return func(s *stage) error {
		ctx, cancel := context.WithCancelCause(s.ctx)
		var waiting sync.WaitGroup
		s.cleanups = append(s.cleanups, func() {
			cancel(nil)
			waiting.Wait()
		})
		started := s.callOf(tool, arguments)
		waiting.Go(func() {
			if made := s.client.Call(ctx, started); made.Failed {
				cancel(fmt.Errorf("%s: %s", tool, made.Text))
			}
		})
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			made := s.client.Call(ctx, s.callOf("list_results", `{}`))
			if newest := resultOf(made).Get("results.0"); made.Failed {
				return fmt.Errorf("list_results: %s", made.Text)
			} else if newest.Get("sent").Int() > 0 || newest.Exists() && !active(newest) {
				s.variables[variable] = newest.Get("result_id").Str
				return nil
			}
		}
		return context.Cause(ctx)
	}
}
