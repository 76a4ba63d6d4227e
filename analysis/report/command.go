package report

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"perflab/analysis/result"
)

// commandLine gathers the words of a command for a POSIX shell.
type commandLine []string

func (c *commandLine) word(text string) {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,%+@"
	if text == "" || strings.Trim(text, plain) != "" {
		text = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	*c = append(*c, text)
}

// option adds a flag for each of its values that is not empty.
func (c *commandLine) option(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			*c = append(*c, flag)
			c.word(value)
		}
	}
}

// number leaves out a zero, and the default.
func (c *commandLine) number(flag string, value, fallback float64) {
	if value != 0 && value != fallback {
		c.option(flag, strconv.FormatFloat(value, 'f', -1, 64))
	}
}

func (c *commandLine) when(flag string, set bool) {
	if set {
		*c = append(*c, flag)
	}
}

// Command is the command line that asks for what r did. A credential that was masked stands in it as ***.
func Command(r result.Result) string {
	c := commandLine{"perflab", map[result.Kind]string{
		result.KindRun: "run", result.KindComparison: "compare", result.KindDiagnosis: "diagnose", result.KindCapacity: "capacity",
	}[r.Kind]}
	switch {
	case r.Kind == result.KindProfile && r.Profile != nil && r.Drift != nil:
		return "perflab compare " + r.Drift.Before + " " + r.Drift.After
	case r.Kind == result.KindProfile:
		return "perflab profile " + r.ID
	case r.Request != nil && r.Load != nil:
		c.targets(r.Request, r.Rival)
		c.load(r.Kind, r.Load)
		c.request(r.Request)
	case r.Comparison != nil:
		c.word(strings.Join(r.Baseline.Runs, ","))
		c.word(strings.Join(r.Candidate.Runs, ","))
	}
	if r.Rule != nil && r.Kind == result.KindComparison {
		if r.Rule.Metric != result.MetricMean {
			c.option("--metric", string(r.Rule.Metric))
		}
		c.number("--margin", r.Rule.Margin, 5)
		c.when("--fail-on-regression", r.Rule.FailOnRegression)
	}
	if o := r.Objective; o != nil {
		if c.option("--slo", o.SLO...); o.Usual != nil {
			c.option("--baseline", o.Usual.ID)
		}
	}
	// A terminal acts on control characters in a paste, and --body reads a file for a text that starts with @. Such a request, and a plan without a file, is repeated by its id.
	if line := strings.Join(c, " "); line == Safe(line) && (r.Request == nil || !strings.HasPrefix(r.Request.Body, "@") && r.Request.Plan == "") {
		return line
	}
	return "perflab rerun " + r.ID
}

// targets writes one plan on two servers as their URLs, with the plan beside them.
func (c *commandLine) targets(first, second *result.Request) {
	switch {
	case second != nil && first.PlanFile == second.PlanFile:
		c.word(first.URL)
		c.word(second.URL)
		c.option("--plan", first.PlanFile)
	case second != nil:
		c.word(cmp.Or(first.PlanFile, first.URL))
		c.word(cmp.Or(second.PlanFile, second.URL))
	case first.PlanFile != "":
		c.word(first.PlanFile)
		c.option("--base-url", first.URL)
	default:
		c.word(first.URL)
	}
}

func (c *commandLine) load(kind result.Kind, l *result.Load) {
	if l.Stages != nil {
		return // flags would replace them
	}
	if !l.GrowUsers {
		c.number("-c", float64(l.Users), 0)
	}
	c.number("-d", float64(l.Duration), 0)
	if kind == result.KindDiagnosis || kind == result.KindCapacity {
		c.number("--max-rate", l.Rate, 0)
		c.number("--step", float64(l.Block), 0)
		c.number("--timeout", float64(l.Timeout), 10)
		return
	}
	c.number("-n", float64(l.Requests), 0)
	c.number("--rate", l.Rate, 0)
	c.when("--poisson", l.Poisson)
	c.number("--warm-up", float64(l.WarmUp), 0)
	c.number("--block", float64(l.Block), 0)
	c.number("--timeout", float64(l.Timeout), 30)
	c.number("--drain", float64(l.Drain), 5)
	c.option("--threshold", l.Thresholds...)
	c.option("--abort-on", l.AbortOn...)
}

func (c *commandLine) request(r *result.Request) {
	if r.Method != http.MethodGet || r.Body+r.BodyFile != "" {
		c.option("-X", r.Method)
	}
	c.option("-H", r.Headers...)
	c.option("--body", r.Body)
	c.option("--body-file", r.BodyFile)
	c.option("-u", r.BasicAuth)
	c.when("--compressed", r.Compressed)
	c.when("--http2", r.HTTP2)
	c.number("--streams", float64(r.Streams), 1)
	c.when("--new-connections", r.NewConnections)
	c.when("-L", r.FollowRedirects)
	c.when("-k", r.Insecure)
	c.option("--cacert", r.CACert)
	c.option("--cert", r.Cert)
	c.option("--key", r.Key)
	c.option("--resolve", r.Resolve...)
	c.option("--unix-socket", r.UnixSocket)
	c.option("--proxy", r.Proxy)
	c.option("--metrics", r.MetricsURL)
	c.number("--workers", float64(r.Workers), 0)
	c.when("--profile", r.Profile)
	c.option("--pprof-url", r.PprofURL)
	c.option("--expect-status", r.ExpectStatus...)
	c.option("--expect-body", r.ExpectBody...)
	c.option("--expect-json", r.ExpectJSON...)
}
