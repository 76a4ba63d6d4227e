//go:build unix

// Command faultbed scores the diagnosis and the capacity search on servers
// with planted faults, one at a time. Run it from the repository's root: go run ./engine/faultbed
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"

	"perflab/analysis/result"
)

var (
	setName  = flag.String("set", "heldout", "the set of servers: tuning or heldout")
	only     = flag.String("case", "", "regular expression that selects cases")
	capacity = flag.Bool("capacity", false, "score the capacity search in place of the diagnosis")
	keep     = flag.String("keep", "", "folder to save each diagnosis in, as the analyser's tests read them")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// scorer counts what was planted against what was found.
type scorer struct {
	ctx          context.Context
	work         string
	right, cases int
	confusion    map[result.Cause]map[result.Cause]int
}

func run() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "perflab-faultbed")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	servers, err := loadSet(filepath.Join("engine", "faultbed", *setName), work)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s := &scorer{ctx: ctx, work: work, confusion: map[result.Cause]map[result.Cause]int{}}
	if output, err := servers.command(`go build -o "$WORK/perflab" perflab`).CombinedOutput(); err != nil {
		return fmt.Errorf("building perflab: %w\n%s", err, output)
	}

	for _, c := range servers.Cases {
		score := s.diagnose
		if *capacity {
			score = s.findCapacity
		}
		if !wanted.MatchString(c.Name) || *capacity && c.Capacity == 0 {
			continue
		}
		if program := missing(c.Needs); program != "" {
			log.Printf("%s is left out: %s is not on the PATH", c.Name, program)
		} else if err := errors.Join(servers.serve(c, func(url string) error { return score(c, url) }), ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	fmt.Printf("\n%d of %d right\n", s.right, s.cases)
	for _, planted := range slices.Sorted(maps.Keys(s.confusion)) {
		fmt.Printf("%-18s found as %v\n", planted, s.confusion[planted])
	}
	return nil
}

func (s *scorer) perflab(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(s.ctx, filepath.Join(s.work, "perflab"), args...) //nolint:gosec // our own build
	cmd.Env = append(os.Environ(), "PERFLAB_HOME="+filepath.Join(s.work, "store"))
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("perflab %s: %w\n%s", args[0], err, output)
	}
	return output, err
}

func (s *scorer) result(args ...string) (r result.Result, err error) {
	output, err := s.perflab(append(args, "--insecure", "--json")...)
	if err == nil {
		err = json.Unmarshal(output, &r)
	}
	return r, err
}

func (s *scorer) count(c faultCase, right bool, format string, args ...any) {
	if s.cases++; right {
		s.right++
	}
	fmt.Printf("%-5s %-28s %s\n", map[bool]string{true: "ok", false: "WRONG"}[right], c.Name, fmt.Sprintf(format, args...))
}

func (s *scorer) diagnose(c faultCase, url string) error {
	r, err := s.result("diagnose", url)
	if err != nil {
		return err
	}
	if s.confusion[c.Cause] == nil {
		s.confusion[c.Cause] = map[result.Cause]int{}
	}
	s.confusion[c.Cause][r.Cause]++
	detail, right := "", r.Cause == c.Cause
	if c.Pool > 0 {
		detail, right = fmt.Sprintf("pool %d, found %d", c.Pool, r.ConcurrencyLimit), right && math.Abs(float64(r.ConcurrencyLimit)/float64(c.Pool)-1) <= 0.2
	}
	s.count(c, right, "%-18s %-18s %-6s %2.0f s  %s", c.Cause, r.Cause, r.Summary().Severity, r.FinishedAt.Sub(r.StartedAt).Seconds(), detail)
	if *keep == "" {
		return nil
	}
	content, err := s.perflab("baseline", "save", r.ID)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(content)
	name := fmt.Sprintf("%s.%d.%s.json.gz", c.Cause, c.Pool, c.Name)
	return errors.Join(err, packer.Close(), os.WriteFile(filepath.Join(*keep, name), packed.Bytes(), 0o600))
}

func (s *scorer) findCapacity(c faultCase, url string) error {
	r, err := s.result("capacity", url, "--slo", c.SLO)
	if err == nil {
		off := 100 * (r.MaxRPS/c.Capacity - 1)
		s.count(c, math.Abs(off) <= 10, "%g/s, found %g (%s) %s, in %.0f s", c.Capacity, r.MaxRPS, result.FormatChange(off), r.LimitedBy, r.FinishedAt.Sub(r.StartedAt).Seconds())
	}
	return err
}
