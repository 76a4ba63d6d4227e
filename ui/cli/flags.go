package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perflab/analysis/result"
	"perflab/engine"
)

// optional is a flag that leaves its target nil unless it is given.
type optional[T any] struct {
	target **T
	kind   string
	parse  func(string) (T, error)
}

func (o optional[T]) Type() string   { return o.kind }
func (o optional[T]) String() string { return "" }

func (o optional[T]) Set(text string) error {
	value, err := o.parse(text)
	*o.target = &value
	return err
}

func secondsFlag(target **result.Seconds) pflag.Value {
	return optional[result.Seconds]{target, "time", result.ParseSeconds}
}

func countFlag[N int | int64](target **N) pflag.Value {
	return optional[N]{target, "int", func(text string) (N, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, errors.New("write a whole number, such as 100")
		}
		return N(n), nil
	}}
}

func numberFlag(target **float64, unit string) pflag.Value {
	return optional[float64]{target, "number", func(text string) (float64, error) {
		n, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
		if err != nil {
			return 0, errors.New("write a number, such as 5 or 0.5")
		}
		return n, nil
	}}
}

// curlSpellings lets flags be typed as curl has them.
var curlSpellings = map[string]string{
	"request": "method", "data": "body", "data-binary": "body", "max-time": "timeout",
	"http2-prior-knowledge": "http2", "connections": "users", "warmup": "warm-up",
}

// bodyFlag reads curl's @FILE.
type bodyFlag struct{ request *result.Request }

func (bodyFlag) Type() string   { return "text" }
func (bodyFlag) String() string { return "" }

func (b bodyFlag) Set(text string) error {
	if b.request.Body != "" || b.request.BodyFile != "" {
		return errors.New("give the body once, whole")
	}
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		b.request.BodyFile = path
	} else {
		b.request.Body = text
	}
	return nil
}

// addCredentialFlags adds the flags whose values may be masked in the store.
func addCredentialFlags(flags *pflag.FlagSet, r *result.Request) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if spelling, ok := curlSpellings[name]; ok {
			name = spelling
		}
		return pflag.NormalizedName(name)
	})
	flags.StringArrayVarP(&r.Headers, "header", "H", nil, "header as 'Name: value'; repeatable")
	flags.Var(bodyFlag{r}, "body", "request body, or @FILE")
	flags.StringVarP(&r.BasicAuth, "user", "u", "", "basic credentials as name:password")
	flags.StringVarP(&r.Proxy, "proxy", "x", "", "proxy URL: http, https or socks5")
	flags.StringArrayVar(&r.ExpectBody, "expect-body", nil, "text that each reply must hold; repeatable")
	flags.StringArrayVar(&r.ExpectJSON, "expect-json", nil, "value that each reply must hold, as path=value; repeatable")
}

func addRequestFlags(flags *pflag.FlagSet, r *result.Request) {
	addCredentialFlags(flags, r)
	flags.StringVarP(&r.Method, "method", "X", "", "HTTP method (GET, or POST with a body)")
	flags.StringVar(&r.BodyFile, "body-file", "", "file to send as the body, byte for byte")
	flags.BoolVar(&r.Compressed, "compressed", false, "accept gzip, deflate, brotli and zstd")
	flags.BoolVar(&r.HTTP2, "http2", false, "use HTTP/2; with prior knowledge on http://")
	flags.IntVar(&r.Streams, "streams", 0, "users on each HTTP/2 connection (1)")
	flags.BoolVar(&r.NewConnections, "new-connections", false, "open a connection for each request")
	flags.BoolVarP(&r.FollowRedirects, "location", "L", false, "follow redirects")
	flags.BoolVarP(&r.Insecure, "insecure", "k", false, "skip the check of the server's certificate")
	flags.StringVar(&r.CACert, "cacert", "", "trust the authorities in this PEM file")
	flags.StringVarP(&r.Cert, "cert", "E", "", "client certificate, as a PEM file")
	flags.StringVar(&r.Key, "key", "", "key of the client certificate, as a PEM file")
	flags.StringArrayVar(&r.Resolve, "resolve", nil, "use HOST:PORT:ADDRESS in place of a lookup; repeatable")
	flags.StringVar(&r.UnixSocket, "unix-socket", "", "connect through this Unix socket")
	flags.IntVar(&r.Workers, "workers", 0, "send from this many workers, in place of this machine")
	flags.IntVar(&r.PID, "pid", 0, "process to watch, in place of the one on a local port")
	flags.StringVar(&r.MetricsURL, "metrics", "", "URL of the server's Prometheus metrics, to watch its runtime")
	flags.StringArrayVar(&r.ExpectStatus, "expect-status", nil, "statuses that are a success, such as 201,4xx (200-399)")
}

func addLoadFlags(flags *pflag.FlagSet, l *engine.LoadRequest) {
	flags.VarP(countFlag(&l.Users), "users", "c", "requests in flight at once (10; with --rate, as many as it needs)")
	flags.VarP(secondsFlag(&l.Duration), "duration", "d", "how long to measure, such as 30s or 2m (10s)")
	flags.Var(numberFlag(&l.Rate, "/s"), "rate", "send this many requests a second, whatever the server does")
	flags.BoolVar(&l.Poisson, "poisson", false, "with --rate: random arrivals in place of even ones")
	flags.Var(secondsFlag(&l.WarmUp), "warm-up", "send load for this long first, and record it apart")
	flags.VarP(secondsFlag(&l.Timeout), "timeout", "m", "limit for one request (30s)")
	flags.StringArrayVar(&l.AbortOn, "abort-on", nil, "end early on trouble, such as 'errors>20%'; repeatable")
}

func addRuleFlags(flags *pflag.FlagSet, rule *engine.RuleRequest) {
	flags.StringVar(&rule.Metric, "metric", "", "what decides the verdict: "+result.Join(result.Metrics)+" (mean)")
	flags.Var(numberFlag(&rule.Margin, "%"), "margin", "smallest change that matters, in per cent (5)")
	flags.BoolVar(&rule.FailOnRegression, "fail-on-regression", false, "exit 1 if the candidate is slower or fails more, and 3 if that cannot be decided")
}

func addBaseFlag(flags *pflag.FlagSet, r *result.Request) {
	flags.StringVar(&r.BaseURL, "base-url", "", "send a plan to this server, in place of its own")
}

func addPprofFlag(flags *pflag.FlagSet, r *result.Request) {
	flags.StringVar(&r.PprofURL, "pprof-url", "", "where the server has Go's pprof or Node's inspector, if on another port")
}

func addSLOFlag(flags *pflag.FlagSet, slo *[]string) {
	flags.StringArrayVar(slo, "slo", nil, "what counts as fast enough, such as 'p99<200ms'; repeatable")
}

// finishTestFlags adds the flags that every test ends with, and has the help list all in the order they were added.
func (a *app) finishTestFlags(cmd *cobra.Command, labels *result.Labels) {
	flags := cmd.Flags()
	if flags.SortFlags = false; cmd.GroupID == "test" {
		a.addNATSFlags(flags)
	}
	flags.StringVar(&labels.Name, "name", "", "name that then works in place of the id")
	flags.StringSliceVar(&labels.Tags, "tag", nil, "label to find the result by; repeatable")
	a.addJSONFlag(cmd)
}
