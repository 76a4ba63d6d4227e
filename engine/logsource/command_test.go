//go:build unix

package logsource

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/config"
)

// posedReply is what the test binary says as a command whose arguments contain When.
type posedReply struct {
	When           string
	Stdout, Stderr []byte
	Exit           int
	Hang           bool
}

func says(when, stdout string) posedReply { return posedReply{When: when, Stdout: []byte(stdout)} }

func complains(when, stderr string) posedReply {
	return posedReply{When: when, Stderr: []byte(stderr), Exit: 1}
}

const posedRepliesVariable = "PERFLAB_TEST_POSED_REPLIES"

func init() {
	script, err := os.ReadFile(os.Getenv(posedRepliesVariable))
	var replies []posedReply
	if err != nil || json.Unmarshal(script, &replies) != nil {
		return
	}
	called := filepath.Base(os.Args[0]) + " " + strings.Join(os.Args[1:], " ")
	replies = append(replies, complains("", "unexpected: "+called))
	reply := replies[slices.IndexFunc(replies, func(r posedReply) bool { return strings.Contains(called, r.When) })]
	_, _ = os.Stdout.Write(reply.Stdout)
	_, _ = os.Stderr.Write(reply.Stderr)
	if reply.Hang {
		time.Sleep(time.Hour)
	}
	os.Exit(reply.Exit)
}

// poseAsCommands makes the test binary the only docker, kubectl and journalctl. The first reply that fits is given.
func poseAsCommands(t *testing.T, replies ...posedReply) {
	t.Helper()
	dir := t.TempDir()
	self, err := os.Executable()
	for _, name := range []string{"docker", "docker-compose", "kubectl", "journalctl"} {
		err = errors.Join(err, os.Symlink(self, filepath.Join(dir, name)))
	}
	script, _ := json.Marshal(replies)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "replies"), script, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv(posedRepliesVariable, filepath.Join(dir, "replies"))
}

// posedSources is one of each kind, by the name of its setting.
func posedSources(name string) (sources map[string]Remote, refused int) {
	sources = map[string]Remote{}
	add := func(kind string) func(Remote, error) {
		return func(remote Remote, err error) {
			if sources[kind] = remote; err != nil {
				refused++
			}
		}
	}
	add("docker")(NewDocker(name))
	add("compose")(NewCompose(name, ""))
	add("kubernetes")(NewKubernetes(config.Kubernetes{Workload: name}))
	add("journald")(NewJournald(name))
	return sources, refused
}

func posedSource(kind string) Remote {
	sources, _ := posedSources("web")
	return sources[kind]
}

// wantLines wants these entries, each as its stream, its level and the start of its text, in any order.
func (a remoteAnswer) wantLines(t *testing.T, gap string, want ...string) {
	t.Helper()
	a.wantDistinct(t, len(want), gap)
	for _, e := range a.entries {
		if line := fmt.Sprintf("%s|%s|%.12s", e.Stream, e.Level, e.Text); !slices.Contains(want, line) {
			t.Errorf("unwanted: %s", line)
		}
		if long := len(e.Text) > maxCommandLine/2; long != bytes.HasSuffix(e.Text, []byte(commandLineCut)) || len(e.Text) > maxCommandLine+len(commandLineCut) {
			t.Errorf("a line of %d bytes is cut wrongly", len(e.Text))
		}
	}
}

const posedStamp = "2026-03-01T12:00:01.000000000Z "

func TestNamesCannotPoseAsFlags(t *testing.T) {
	for _, name := range []string{"", "-f", "--follow", "a b", "a;b", "a\n", "web*", "../x", "deployment/-f"} {
		if _, refused := posedSources(name); refused != 4 {
			t.Errorf("%q is refused by %d of 4", name, refused)
		}
	}
	for _, k := range []config.Kubernetes{{Namespace: "-A"}, {Context: "--server=x"}, {Container: "-f"}} {
		k.Workload = "web"
		if _, err := NewKubernetes(k); err == nil {
			t.Errorf("%+v is accepted", k)
		}
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	sources, _ := posedSources("web")
	for _, source := range sources {
		fetchHour(t, source).wantError(t, result.CodeSource, "is not on the PATH")
	}
}

func TestEachComplaintHasItsMessage(t *testing.T) {
	for _, c := range []struct {
		kind, complaint string
		code            result.Code
		words           string
	}{
		{"docker", "Error response from daemon: No such container: web", result.CodeNotFound, "does not know it"},
		{"docker", "failed to connect to the docker API at unix:///x", result.CodeSource, "daemon is down"},
		{"docker", "permission denied while trying to connect to the docker API", result.CodeCredentials, "refuses this user"},
		{"docker", "something new", result.CodeSource, "docker failed: a warning something new"},
		{"compose", "no such service: web", result.CodeNotFound, "does not have it"},
		{"kubernetes", `Error from server (NotFound): deployments.apps "web" not found`, result.CodeNotFound, "does not know it"},
		{"kubernetes", "error: You must be logged in to the server", result.CodeCredentials, "refuses the credentials"},
		{"kubernetes", `Error from server (Forbidden): pods is forbidden`, result.CodeCredentials, "does not let"},
		{"kubernetes", "The connection to the server x was refused", result.CodeSource, "is down"},
		{"journald", "No journal files were opened due to insufficient permissions.", result.CodeCredentials, "may not read"},
	} {
		poseAsCommands(t, complains("", "a warning\n"+c.complaint))
		fetchHour(t, posedSource(c.kind)).wantError(t, c.code, c.words)
	}
}

func TestTheCommandEndsWithItsReader(t *testing.T) {
	poseAsCommands(t, posedReply{Stdout: []byte(strings.Repeat(posedStamp+"a\n", 3)), Hang: true})
	wantEarlyEnd(t, posedSource("docker"))
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := posedSource("docker").Fetch(ctx, remoteStart, remoteStart.Add(time.Hour), func(Entry) bool { cancel(); return true }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestDockerReadsBothStreamsAndLongLines(t *testing.T) {
	poseAsCommands(t, posedReply{
		When:   "docker logs --timestamps --since=1772366400.000000000 --until=1772370000.000000000 -- web",
		Stdout: []byte("2026-03-01T11:59:59Z early\n" + posedStamp + strings.Repeat("x", 5<<20) + "\n" + posedStamp + "after\r\n2026-03-01T13:00:00Z late\n"),
		Stderr: []byte("WARNING: the command's own\n" + posedStamp + "No such container"),
	})
	fetchHour(t, posedSource("docker")).wantLines(t, "", "web||xxxxxxxxxxxx", "web||after", "web (stderr)||No such cont")
}

func TestDockersChunksAreJoined(t *testing.T) {
	chunk := strings.Repeat("x", containerChunk)
	if _, text, _ := splitContainerLine([]byte(posedStamp + chunk + posedStamp + chunk + posedStamp + "end")); string(text) != chunk+chunk+"end" {
		t.Errorf("%d bytes", len(text))
	}
}

func TestComposeReadsEveryReplica(t *testing.T) {
	for _, listing := range []string{`[{"Name":"w-1"},{"Name":"w-2"},{"Name":"w-3"}]`, "{\"Name\":\"w-1\"}\n{\"Name\":\"w-2\"}\n{\"Name\":\"w-3\"}\n"} {
		poseAsCommands(t, complains("docker compose", "unknown flag: --all"), says("docker-compose ps", listing),
			complains("-- w-3", "No such container"), says("logs", posedStamp+"hi\n"))
		fetchHour(t, posedSource("compose")).wantLines(t, "w-3 cannot be read", "w-1||hi", "w-2||hi")
	}
	poseAsCommands(t, says("compose ps", ""))
	fetchHour(t, posedSource("compose")).wantError(t, result.CodeNotFound, "no container")
}

func TestKubernetesReadsEveryRunOnce(t *testing.T) {
	pod := func(name, owner, status string) string {
		return fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"pod-template-hash":"h"},"ownerReferences":[{"kind":"ReplicaSet","name":"%s-h"}]},
			"status":{"containerStatuses":[{"name":"app",%s}]}}`, name, owner, status)
	}
	const crashed = `"lastState":{"terminated":{"startedAt":"2026-03-01T12:00:01Z","finishedAt":"2026-03-01T12:00:09Z"}}`
	poseAsCommands(t,
		says("-- deployment/web", `{"kind":"Deployment","metadata":{"name":"web"},
			"spec":{"selector":{"matchLabels":{"app":"web"},"matchExpressions":[{"key":"t","operator":"NotIn","values":["a","b"]}]}}}`),
		says("--selector=app=web,t notin (a,b) pods", `{"items":[`+strings.Join([]string{
			pod("restarted", "web", `"restartCount":1,`+crashed),
			pod("looping", "web", `"restartCount":4,"state":{"waiting":{}},`+crashed),
			pod("pulling", "web", `"state":{"waiting":{"reason":"ImagePullBackOff"}}`),
			pod("lost", "web", `"state":{}`),
			pod("canary", "web-v2", `"state":{}`),
		}, ",")+"]}"),
		says("-- lost", "unable to retrieve container logs"), says("--previous", posedStamp+"panic\n"), says("logs", posedStamp+"hi\n"))
	got := fetchHour(t, posedSource("kubernetes"))
	for _, gap := range []string{"looping/app has restarted 4 times", "ImagePullBackOff", "unable to retrieve"} {
		got.wantLines(t, gap, "restarted/app||hi", "restarted/app (previous)||panic", "looping/app||hi")
	}
	other, _ := NewKubernetes(config.Kubernetes{Workload: "web", Container: "ap"})
	fetchHour(t, other).wantError(t, result.CodeNotFound, "it has: app")
}

const journalHead = "__REALTIME_TIMESTAMP=1772366401000000\n_TRANSPORT=stdout\n"

const journalSample = journalHead + "PRIORITY=6\nMESSAGE=a=b\n\n" + journalHead + "MESSAGE\n\x08\x00\x00\x00\x00\x00\x00\x00boom\n\tat\nPRIORITY=3\n_PID=7\n\n"

func TestJournaldReadsTextAndBinaryFields(t *testing.T) {
	poseAsCommands(t, says("--lines=1", "an entry\n"), says("--unit=web --since=@1772366400 --until=@1772370001",
		journalHead+"MESSAGE\n\x00\x00\x02\x00\x00\x00\x00\x00"+strings.Repeat("x", 2<<16)+"\nPRIORITY=4\n\n"+journalSample))
	fetchHour(t, posedSource("journald")).wantLines(t, "", "web|warn|xxxxxxxxxxxx", "web||a=b", "web[7]|error|boom", "web[7]|error|\tat")
	wantEarlyEnd(t, posedSource("journald"))
}

func TestJournaldExplainsSilence(t *testing.T) {
	const hint = "Hint: You are currently not seeing messages from other users and the system."
	probed := func(stdout, stderr string) remoteAnswer {
		poseAsCommands(t, posedReply{When: "--lines=1", Stdout: []byte(stdout), Stderr: []byte(stderr)}, says("--field", "cron.service\nwebs.service\n"), says("", ""))
		return fetchHour(t, posedSource("journald"))
	}
	probed("an entry\n", "").wantDistinct(t, 0, "")
	probed("an entry\n", hint).wantDistinct(t, 0, "only part")
	probed("-- No entries --\n", "").wantError(t, result.CodeNotFound, "are: webs.service")
	probed("-- No entries --\n", hint).wantError(t, result.CodeCredentials, "may not read")
	probed("-- No entries --\n", "No journal files were found.").wantError(t, result.CodeSource, "no journal")
}

func FuzzJournalExport(f *testing.F) {
	f.Add(journalSample)
	f.Add("MESSAGE\n\xff\xff\xff\xff\xff\xff\xff\xffx")
	f.Fuzz(func(t *testing.T, export string) {
		eachJournalEntry(strings.NewReader(export), func(e *journalEntry) bool {
			if len(e.message) > maxCommandLine+len(commandLineCut) || e.level() > result.LogFatal {
				t.Fatal(e)
			}
			return true
		})
	})
}

func FuzzContainerLines(f *testing.F) {
	f.Add(posedStamp+"a\r\nb\n", uint16(0))
	f.Add(posedStamp+"b", uint16(containerChunk))
	f.Fuzz(func(t *testing.T, output string, padding uint16) {
		eachCommandLine(strings.NewReader(posedStamp+strings.Repeat("x", int(padding))+output), func(line []byte, _ bool) bool {
			if _, text, _ := splitContainerLine(line); len(text) > maxCommandLine || bytes.Contains(text, []byte("\n")) {
				t.Fatalf("%q", text)
			}
			return true
		})
	})
}

func FuzzListings(f *testing.F) {
	f.Add(`[{"Name":"a"},{"Name":"-f"}]`)
	f.Add(`{"matchLabels":{"a":"b"},"matchExpressions":[{"key":"k","operator":"Exists"}]}`)
	f.Fuzz(func(t *testing.T, listing string) {
		kubeSelector([]byte(listing))
		for _, name := range composeContainers(listing) {
			if name[0] == '-' {
				t.Fatal(name)
			}
		}
	})
}
