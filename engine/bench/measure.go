//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

type measurement struct{ rps, cpuMicros, peakMB float64 }

var errNoSuccess = errors.New("no request succeeded")

// measure charges a tool all the CPU of its process: start-up, connecting and reporting too.
func measure(t tool, c benchCase) (measurement, error) {
	args, err := t.command(c)
	if err != nil {
		return measurement{}, err
	}
	// Go lowers the limit on open files for its children again, and wrk does not raise it.
	const launch = `ulimit -n "$(ulimit -Hn)" && exec taskset -c ` + clientCore + ` "$@"`
	var output bytes.Buffer
	cmd := exec.Command("sh", append([]string{"-c", launch, "sh"}, args...)...) //nolint:gosec // the arguments are ours
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PERFLAB_HOME="+c.dir), &output, &output
	if err := cmd.Start(); err != nil {
		return measurement{}, err
	}
	peak := make(chan float64)
	go func() { peak <- watchMemory(cmd.Process.Pid) }()
	err = cmd.Wait()
	m := measurement{peakMB: <-peak}
	if err != nil {
		return m, fmt.Errorf("%w\n%s", err, &output)
	}
	successes, err := t.successes(c, output.Bytes())
	if err == nil && successes == 0 {
		err = errNoSuccess
	}
	m.rps = float64(successes) / duration.Seconds()
	m.cpuMicros = float64((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Microseconds()) / float64(successes)
	return m, err
}

// awaitIdle lets the server work off the connections that the last tool abandoned.
func awaitIdle(url string) {
	const quick, inARow, mostTries = 5 * time.Millisecond, 5, 300
	client := http.Client{Timeout: time.Second}
	for quickReplies, tries := 0, 0; quickReplies < inARow && tries < mostTries; tries++ {
		time.Sleep(20 * time.Millisecond)
		start := time.Now()
		reply, err := client.Head(url)
		if quickReplies++; err != nil || reply.Body.Close() != nil || time.Since(start) > quick {
			quickReplies = 0
		}
	}
}

// watchMemory follows a process's peak until it has gone. The peak in its
// resource usage would include this process, from which it was forked.
func watchMemory(pid int) (megabytes float64) {
	highWater := regexp.MustCompile(`VmHWM:\s+(\d+) kB`)
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		match := highWater.FindSubmatch(status)
		if match == nil {
			return megabytes
		}
		kibibytes, _ := strconv.ParseFloat(string(match[1]), 64) // digits only
		megabytes = kibibytes * 1024 / 1e6
		time.Sleep(100 * time.Millisecond)
	}
}
