//go:build unix && !race

package logsource

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/config"
)

// startOpenSearch runs the installed OpenSearch from a home of its own, on ports that the system chooses.
func startOpenSearch(t *testing.T) Endpoint {
	t.Helper()
	link, err := exec.LookPath("opensearch")
	if err != nil {
		t.Skip("opensearch is not installed")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := filepath.EvalSymlinks(link)
	check(err)
	installed := filepath.Dir(filepath.Dir(program))
	// Not t.TempDir, whose parent another user cannot enter.
	home, err := os.MkdirTemp("", "opensearch")
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	check(os.CopyFS(filepath.Join(home, "config"), os.DirFS(filepath.Join(installed, "config"))))
	for _, name := range []string{"plugins", "logs", "tmp"} {
		check(os.Mkdir(filepath.Join(home, name), 0o700))
	}
	for _, name := range []string{"bin", "lib", "modules", "agent", "jdk"} {
		check(os.Symlink(filepath.Join(installed, name), filepath.Join(home, name)))
	}
	cmd := exec.Command(program, "-Ediscovery.type=single-node", "-Enetwork.host=127.0.0.1", "-Ehttp.port=0", "-Etransport.port=0",
		"-Enode.portsfile=true", "-Ecluster.routing.allocation.disk.threshold_enabled=false")
	cmd.Dir = home
	cmd.Env = append(os.Environ(), "OPENSEARCH_HOME="+home, "OPENSEARCH_TMPDIR="+filepath.Join(home, "tmp"), "OPENSEARCH_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1")
	// A conda package has its Java beside it.
	if java, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(link), "java")); err == nil {
		cmd.Env = append(cmd.Env, "OPENSEARCH_JAVA_HOME="+filepath.Dir(filepath.Dir(java)))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		const nobody = 65534 // OpenSearch refuses root
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(filepath.WalkDir(home, func(path string, _ os.DirEntry, err error) error { return cmp.Or(err, os.Lchown(path, nobody, nobody)) }))
	}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	check(cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); <-ended })
	for {
		if ports, err := os.ReadFile(filepath.Join(home, "logs", "http.ports")); err == nil {
			e := Endpoint{URL: "http://" + strings.TrimSpace(string(ports)), Client: &http.Client{}, Shown: "http://shown"}
			t.Cleanup(e.Client.CloseIdleConnections)
			if a, _ := e.ask(t.Context(), http.MethodGet, "/_cluster/health", nil, nil); a.get("status").Str == "green" {
				return e
			}
		}
		select {
		case <-ended:
			t.Fatal(output.String())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// fillIndex makes an index of n documents.
func fillIndex(t *testing.T, e Endpoint, index, settings, properties string, n int, document func(i int) string) {
	t.Helper()
	var bulk strings.Builder
	for i := range n {
		bulk.WriteString("{\"index\":{}}\n" + document(i) + "\n")
	}
	for _, step := range [][3]string{
		{http.MethodPut, "", fmt.Sprintf(`{"settings":{%s"number_of_replicas":0},"mappings":{"properties":{%s}}}`, settings, properties)},
		{http.MethodPost, "/_bulk", bulk.String()},
		{http.MethodPost, "/_refresh", ""},
	} {
		if a, err := e.ask(t.Context(), step[0], "/"+index+step[1], nil, []byte(step[2])); !a.ok() || a.get("errors").Bool() {
			t.Fatalf("%s%s: %.500s %v", index, step[1], a.body, err)
		}
	}
}

func TestARealOpenSearch(t *testing.T) {
	e := startOpenSearch(t)
	names := strings.Fields("payment-api payment-api payment-api-v2 Payment-API api")
	// Each 500 in a row share a time.
	documents := func(timeField, serviceForm string, step time.Duration) func(int) string {
		return func(i int) string {
			at := remoteStart.Add(time.Duration(i/500) * step).Format(time.RFC3339Nano)
			return fmt.Sprintf(`{%q:%q,`+serviceForm+`,"n":%d}`, timeField, at, names[i%5], i)
		}
	}
	nested, flat := documents("@timestamp", `"service":{"name":%q}`, time.Second), documents("@timestamp", `"service":%q`, time.Second)
	fillIndex(t, e, "logs-a", `"number_of_shards":2,`, "", 25000, nested)
	fillIndex(t, e, "logs-b", `"number_of_shards":2,`, "", 25000, nested)
	fillIndex(t, e, "mixed-text", "", `"service":{"type":"text"}`, 2500, flat)
	fillIndex(t, e, "mixed-folded", `"max_result_window":300,`, `"service":{"type":"keyword","normalizer":"lowercase"}`, 2500, flat)
	fillIndex(t, e, "mixed-nanos", "", `"@timestamp":{"type":"date_nanos"}`, 5000, documents("@timestamp", `"service.name":%q`, time.Nanosecond))
	fillIndex(t, e, "mixed-ts", "", `"@timestamp":{"type":"text"},"service":{"type":"long"}`, 2500, documents("ts", `"app":%q`, time.Second))
	fillIndex(t, e, "edges", "", `"unused":{"type":"date"}`, 1500, documents("@timestamp", `"who":%q`, 30*time.Minute))
	fillIndex(t, e, "untimed", "", "", 1, func(int) string { return `{"service":"api"}` })
	fillIndex(t, e, "old", "", "", 1, func(int) string { return `{"service":"api","@timestamp":"2020-01-01T00:00:00Z"}` })
	fetch := func(s config.Search, service string) remoteAnswer { return fetchHour(t, NewSearch(e, s, service)) }

	for _, c := range []struct {
		search  config.Search
		service string
		want    int
		gap     string
	}{
		{config.Search{Index: "logs-*"}, "payment-api", 20000, ""},
		{config.Search{Index: "logs-*"}, "Payment-API", 10000, ""},
		{config.Search{Index: "logs-*", ServiceField: "service.name.keyword"}, "api", 10000, ""},
		{config.Search{Index: "logs-*", Service: "*"}, "all", 50000, ""},
		{config.Search{Index: "mixed-*"}, "payment-api", 5000, ""},
		{config.Search{Index: "mixed-*"}, "api", 2500, ""},
		{config.Search{Index: "edges", ServiceField: "who"}, "api", 200, ""},
		{config.Search{Index: "logs-a,untimed"}, "api", 5000, "untimed"},
		{config.Search{Index: "old"}, "api", 0, ""},
		{config.Search{Index: "mixed-text"}, "payment", 0, "holds only"},
	} {
		t.Run(c.search.Index+" "+c.service, func(t *testing.T) { fetch(c.search, c.service).wantDistinct(t, c.want, c.gap) })
	}

	fetch(config.Search{Index: "lgs-*"}, "api").wantError(t, result.CodeNotFound, "it has: logs-a, logs-b")
	fetch(config.Search{Index: "edges,logs-c"}, "api").wantError(t, result.CodeNotFound, "matches logs-c; it has: logs-a, logs-b")
	fetch(config.Search{Index: "logs-*", TimeField: "time"}, "api").wantError(t, result.CodeNotFound, "are: @timestamp")
	fetch(config.Search{Index: "edges", ServiceField: "who", TimeField: "unused"}, "api").wantError(t, result.CodeNotFound, "@timestamp")
	fetch(config.Search{Index: "edges"}, "api").wantError(t, result.CodeNotFound, "its fields are: who")
	fetch(config.Search{Index: "logs-*"}, "payments-api").wantError(t, result.CodeNotFound, "are: Payment-API, payment-api, payment-api-v2, api")
	fetch(config.Search{Index: "mixed-text"}, "payments").wantError(t, result.CodeNotFound, "payment-api")

	if a, err := e.ask(t.Context(), http.MethodPost, "/old/_close", nil, nil); !a.ok() {
		t.Fatal(a.body, err)
	}
	fetch(config.Search{Index: "old"}, "api").wantError(t, result.CodeSource, "is closed")

	wantEarlyEnd(t, NewSearch(e, config.Search{Index: "logs-*"}, "api"))
	if a, err := e.ask(t.Context(), http.MethodGet, "/_search/point_in_time/_all", nil, nil); err != nil || a.get("pits.#").Int() != 0 {
		t.Errorf("left open: %s %v", a.body, err)
	}

	// Without its point in time, the server is as an old one.
	old := e
	old.Client = &http.Client{Transport: withoutPointInTime{}}
	fetchHour(t, NewSearch(old, config.Search{Index: "logs-*"}, "payment-api")).wantDistinct(t, 20000, "")
	fetchHour(t, NewSearch(old, config.Search{Index: "mixed-*"}, "payment-api")).wantDistinct(t, 5000, "")
}

type withoutPointInTime struct{}

func (withoutPointInTime) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/point_in_time") {
		return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody}, nil
	}
	return http.DefaultTransport.RoundTrip(r)
}
