//go:build linux

// Command bench runs perflab and its peers in turn against nginx, with client
// and server on cores of their own, and prints a Markdown table of medians.
// Run it from the repository's root: go run ./engine/bench
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/testbed"
)

const clientCore, serverCore = "0", "1"

var (
	duration = flag.Duration("d", 5*time.Second, "length of each run, in whole seconds")
	rounds   = flag.Int("rounds", 3, "runs of each tool in each case")
	only     = flag.String("case", "", "regular expression that selects cases")
	tools    = flag.String("peers", "", "regular expression that selects peers")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	wantedCase, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	wantedPeer, err := regexp.Compile(*tools)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "perflab-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "perflab"), "perflab") //nolint:gosec // our own folder
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building perflab: %w\n%s", err, output)
	}
	nginx, err := testbed.StartNginx(dir, testbed.NginxOptions{Launcher: []string{"taskset", "-c", serverCore}, RequestsPerConnection: 1e9})
	if err != nil {
		return err
	}
	defer nginx.Close()

	fmt.Println("| Case | Tool | Requests/s | CPU µs/request | Peak MB | perflab's requests per CPU-second, as a ratio |\n|---|---|--:|--:|--:|--:|")
	for _, c := range cases(nginx) {
		if !wantedCase.MatchString(c.name) {
			continue
		}
		c.dir, c.idleURL = dir, nginx.Plain
		contenders := []tool{perflab}
		for _, peer := range c.peers {
			if _, err := exec.LookPath(peer.name); err != nil && peer.name != singleURL.name {
				log.Printf("%s is not on the PATH, and is left out", peer.name)
			} else if wantedPeer.MatchString(peer.name) {
				contenders = append(contenders, peer)
			}
		}
		if err := contest(c, contenders); err != nil {
			return err
		}
	}
	return nil
}

// contest takes the tools in turn within each round, so that a drift of the machine falls on all of them.
func contest(c benchCase, contenders []tool) error {
	runs := make([][]measurement, len(contenders))
	gaveNothing := make([]bool, len(contenders))
	for range *rounds {
		for i, t := range contenders {
			if gaveNothing[i] {
				continue
			}
			awaitIdle(c.idleURL)
			m, err := measure(t, c)
			if gaveNothing[i] = i > 0 && errors.Is(err, errNoSuccess); err != nil && !gaveNothing[i] {
				return fmt.Errorf("%s, %s: %w", c.name, t.name, err)
			}
			runs[i] = append(runs[i], m)
		}
	}
	for i, t := range contenders {
		if gaveNothing[i] {
			fmt.Printf("| | %s | no request succeeded in time | | | |\n", t.name)
			continue
		}
		name, ratio := c.name, ""
		if i > 0 {
			name, ratio = "", fmt.Sprintf("%.2f", median(func(round int) float64 { return runs[i][round].cpuMicros / runs[0][round].cpuMicros }))
		}
		fmt.Printf("| %s | %s | %s | %s | %.0f | %s |\n", name, t.name,
			result.FormatNumber(median(func(round int) float64 { return runs[i][round].rps })),
			result.FormatNumber(median(func(round int) float64 { return runs[i][round].cpuMicros })),
			median(func(round int) float64 { return runs[i][round].peakMB }), ratio)
	}
	return nil
}

func median(value func(round int) float64) float64 {
	values := make([]float64, *rounds)
	for round := range values {
		values[round] = value(round)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
