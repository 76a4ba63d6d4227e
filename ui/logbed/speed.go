package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sample is a kind of log. line writes the record with a number, at a time.
type sample struct {
	name string
	size int64
	line func(w io.Writer, dice *rand.Rand, at time.Time)
	// args replace the comparison with lnav.
	args []string
}

const mb = 1_000_000

var samples = []sample{
	{"logback", 150 * mb, logback, nil}, {"json", 150 * mb, jsonLine, nil}, {"access", 150 * mb, accessLine, nil}, {"unique", 150 * mb, uniqueLine, nil},
	{"logback-large", 1500 * mb, logback, nil}, {"unique-large", 1500 * mb, uniqueLine, nil},
	{"last-15-minutes", 2000 * mb, logback, []string{"--since", "15m"}},
}

func pick(dice *rand.Rand, choices ...string) string { return choices[dice.IntN(len(choices))] }

func word(dice *rand.Rand) string {
	letters := make([]byte, 4+dice.IntN(6))
	for i := range letters {
		letters[i] = 'a' + byte(dice.IntN(26))
	}
	return string(letters)
}

func sentence(dice *rand.Rand) string {
	return fmt.Sprintf("%s %s %d for user %s in %d ms", pick(dice, "Loaded", "Stored", "Validated", "Published", "Archived"),
		pick(dice, "order", "invoice", "shipment"), dice.IntN(1e7), pick(dice, "ana", "bo", "chen", "dara", "eli", "femi"), dice.IntN(900))
}

func logback(w io.Writer, dice *rand.Rand, at time.Time) {
	level, message := "INFO ", sentence(dice)
	if dice.IntN(100) == 0 {
		level, message = "ERROR", "Request failed\njava.lang.IllegalStateException: cannot price\n"+strings.Repeat("\tat com.shop.Pricing.quote(Pricing.java:42)\n", 12)+
			"Caused by: java.net.SocketTimeoutException: Read timed out\n\t... 12 more"
	}
	_, _ = fmt.Fprintf(w, "%s %s [http-nio-8080-exec-%d] com.shop.OrderService - %s\n", at.Format("2006-01-02 15:04:05.000"), level, dice.IntN(200), message)
}

func jsonLine(w io.Writer, dice *rand.Rand, at time.Time) {
	_, _ = fmt.Fprintf(w, `{"level":%q,"time":%q,"caller":"shop/orders.go:%d","msg":%q,"trace_id":"%016x","attempt":%d}`+"\n",
		pick(dice, "info", "info", "info", "debug", "warn"), at.Format(time.RFC3339Nano), dice.IntN(400), sentence(dice), dice.Uint64(), dice.IntN(3))
}

func accessLine(w io.Writer, dice *rand.Rand, at time.Time) {
	_, _ = fmt.Fprintf(w, `10.0.%d.%d - - [%s] "GET /api/%s/%d?page=%d HTTP/1.1" %s %d "-" "Mozilla/5.0 (X11; Linux x86_64)"`+"\n", dice.IntN(256), dice.IntN(256),
		at.Format("02/Jan/2006:15:04:05 -0700"), pick(dice, "orders", "users", "items"), dice.IntN(1e6), dice.IntN(9), pick(dice, "200", "200", "200", "304", "404"), dice.IntN(9000))
}

func uniqueLine(w io.Writer, dice *rand.Rand, at time.Time) {
	_, _ = fmt.Fprint(w, at.Format("2006-01-02T15:04:05.000Z07:00 "), pick(dice, "INFO", "INFO", "WARN", "ERROR"))
	for range 6 + dice.IntN(8) {
		_, _ = fmt.Fprint(w, " ", word(dice))
	}
	_, _ = fmt.Fprintln(w)
}

// write spreads the records over the last day. Its first error is that of every write.
func (s sample) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	counted := &counter{Writer: bufio.NewWriterSize(file, mb)}
	dice, start := rand.New(rand.NewPCG(1, 2)), time.Now().UTC().Add(-24*time.Hour) //nolint:gosec // only the look of chance
	for counted.n < s.size {
		s.line(counted, dice, start.Add(time.Duration(float64(24*time.Hour)*float64(counted.n)/float64(s.size))))
	}
	return cmp.Or(counted.Flush(), file.Close())
}

type counter struct {
	*bufio.Writer
	n int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.n += int64(len(p))
	return c.Writer.Write(p)
}

func timeAgainstLnav(home, dir string) error {
	binary := filepath.Join(home, "perflab")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil { //nolint:gosec // into its own folder
		return fmt.Errorf("%w: %s", err, out)
	}
	fmt.Printf("%-16s %8s %10s %8s %8s %8s\n", "log", "MB", "perflab s", "peak MB", "lnav s", "ratio")
	for _, s := range samples {
		path := filepath.Join(dir, s.name+".log")
		if err := s.write(path); err != nil {
			return err
		}
		ours, memory, err := median(home, binary, append([]string{"logs", "--json", "--zone", "UTC", "--file", path}, s.args...)...)
		if fmt.Printf("%-16s %8d %10.2f %8d", s.name, s.size/mb, ours, memory/1000); err == nil && s.size <= 150*mb {
			var theirs float64
			theirs, _, err = median(home, "lnav", "-n", path)
			fmt.Printf(" %8.2f %8.1f", theirs, theirs/ours)
		}
		if fmt.Println(); err != nil {
			return err
		}
	}
	return nil
}

// median runs a command three times, and gives its median seconds and its peak memory in KB.
func median(home, program string, args ...string) (seconds float64, memory int64, err error) {
	var times []float64
	for range 3 {
		report := filepath.Join(home, "time")
		cmd := exec.Command("/usr/bin/time", append([]string{"-o", report, "-f", "%M", program}, args...)...) //nolint:gosec // perflab and lnav
		cmd.Env = append(os.Environ(), "HOME="+home, "PERFLAB_HOME="+home)
		started := time.Now()
		if err := cmd.Run(); err != nil {
			return 0, 0, fmt.Errorf("%s: %w", program, err)
		}
		times = append(times, time.Since(started).Seconds())
		var peak int64
		text, _ := os.ReadFile(report) // if it is missing, the next line says so
		if _, err := fmt.Sscan(string(text), &peak); err != nil {
			return 0, 0, err
		}
		memory = max(memory, peak)
	}
	slices.Sort(times)
	return times[1], memory, nil
}
