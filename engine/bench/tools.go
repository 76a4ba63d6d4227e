//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// tool is one load tester.
type tool struct {
	name    string
	command func(c benchCase) ([]string, error)
	// successes reads how many requests succeeded, given what the tool printed.
	successes func(c benchCase, output []byte) (int, error)
}

func printed(pattern string) func(benchCase, []byte) (int, error) {
	return func(_ benchCase, output []byte) (int, error) {
		match := regexp.MustCompile(pattern).FindSubmatch(output)
		if match == nil {
			return 0, fmt.Errorf("no count of successes in:\n%s", output)
		}
		return strconv.Atoi(string(match[1]))
	}
}

func seconds() string { return strconv.Itoa(int(duration.Seconds())) }

var perflab = tool{"perflab", func(c benchCase) ([]string, error) {
	args := []string{filepath.Join(c.dir, "perflab"), "run", c.url, "--json", "-k", "-d", seconds(), "-c", strconv.Itoa(c.connections * max(c.streams, 1))}
	if c.streams > 0 {
		args = append(args, "--http2", "--streams", strconv.Itoa(c.streams))
	}
	if c.rate > 0 {
		args = append(args, "--rate", strconv.Itoa(c.rate))
	}
	if c.body != "" {
		args = append(args, "--body", c.body)
	}
	if c.checks {
		args = append(args, "--expect-status", "200", "--expect-body", "perflab", "--expect-json", "status=ok")
	}
	if c.planned {
		plan, _, err := writePlan(c.dir)
		args[2] = plan
		return append(args, "--base-url", c.url), err
	}
	return args, nil
}, printed(`"succeeded": (\d+)`)}

var wrk = tool{"wrk", func(c benchCase) ([]string, error) {
	args := []string{"wrk", "-t", "1", "-d", seconds(), "-c", strconv.Itoa(c.connections), "--timeout", "30", c.url}
	var script string
	switch {
	case c.planned:
		_, path, err := writePlan(c.dir)
		return append(args, "-s", path), err
	case c.body != "":
		script = fmt.Sprintf("wrk.method = 'POST'\nwrk.body = %q\nwrk.headers['Content-Type'] = 'application/json'", c.body)
	case c.checks:
		script = "function response(status, headers, body) assert(status == 200 and body:find('perflab', 1, true)) end"
	default:
		return args, nil
	}
	path := filepath.Join(c.dir, "script.lua")
	return append(args, "-s", path), os.WriteFile(path, []byte(script), 0o600)
}, printed(`(\d+) requests in`)}

var h2load = tool{"h2load", func(c benchCase) ([]string, error) {
	return []string{"h2load", "-t", "1", "-D", seconds(), "-c", strconv.Itoa(c.connections), "-m", strconv.Itoa(c.streams), c.url}, nil
}, printed(`(\d+) succeeded`)}

var bombardier = tool{"bombardier", func(c benchCase) ([]string, error) {
	return []string{"bombardier", "-k", "-p", "r", "-d", seconds() + "s", "-c", strconv.Itoa(c.connections), c.url}, nil
}, printed(`2xx - (\d+)`)}

var hey = tool{"hey", func(c benchCase) ([]string, error) {
	return []string{"hey", "-z", seconds() + "s", "-c", strconv.Itoa(c.connections), c.url}, nil
}, printed(`\[200\]\s+(\d+) responses`)}

// vegeta's report is made after its attack, and is not charged to it.
var vegeta = tool{"vegeta", func(c benchCase) ([]string, error) {
	targets := filepath.Join(c.dir, "targets")
	return []string{
		"vegeta", "attack", "-targets", targets, "-output", filepath.Join(c.dir, "attack"), "-duration", seconds() + "s",
		"-rate", strconv.Itoa(c.rate), "-workers", strconv.Itoa(c.connections), "-max-workers", strconv.Itoa(c.connections),
	}, os.WriteFile(targets, []byte("GET "+c.url+"\n"), 0o600)
}, func(c benchCase, _ []byte) (int, error) {
	report, err := exec.Command("vegeta", "report", filepath.Join(c.dir, "attack")).Output() //nolint:gosec // our own folder
	if err != nil {
		return 0, err
	}
	return printed(`200:(\d+)`)(c, report)
}}
