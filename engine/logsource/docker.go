package logsource

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

var dockerName = lazy(`^\w[\w.-]*$`)

var dockerTroubles = []programTrouble{
	{troubleWords(`no such container`), result.CodeNotFound, "Docker does not know it",
		"Set docker in the settings to a name that `docker ps --all` lists."},
	{troubleWords(`no such service`), result.CodeNotFound, "the Compose file does not have it",
		"Set compose in the settings to a name that `docker compose config --services` lists."},
	{troubleWords(`no configuration file provided|find a suitable configuration file`), result.CodeNotFound, "there is no Compose file",
		"Keep the settings beside the Compose file, or name the container with docker instead."},
	{troubleWords(`permission denied|access is denied|authorization denied|unauthorized|tls: (bad certificate|certificate required)`), result.CodeCredentials, "Docker refuses this user",
		"Add the user to the docker group and log in again, or check the certificates of the Docker context."},
	{troubleWords(`cannot connect to the docker daemon|failed to connect to the docker|error during connect|connection refused`), result.CodeSource, "the Docker daemon is down",
		"Start Docker, or check DOCKER_HOST and the Docker context."},
	{troubleWords(`does not support reading`), result.CodeSource, "its logging driver keeps no log",
		"Name the place that the driver sends to as the source, or run the container with the local or json-file driver."},
	{troubleWords(`not a docker command|unknown command|unknown flag: --all`), result.CodeSource, "Docker has no Compose plug-in", installCompose},
}

const installCompose = "Install Docker Compose, version 2 or later."

var (
	dockerProgram  = &logProgram{"docker", "Install Docker's command line, and put its folder on the PATH that perflab starts with.", dockerTroubles}
	composeProgram = &logProgram{"docker-compose", installCompose, dockerTroubles}
)

type dockerSource struct{ container string }

// NewDocker reads a container's log with the docker command.
func NewDocker(container string) (Remote, error) {
	if err := checkCommandName(dockerName, "container", container); err != nil {
		return nil, err
	}
	return dockerSource{container}, nil
}

func (d dockerSource) String() string { return "Docker container " + d.container }

func (d dockerSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	return fetchContainers(ctx, []containerLog{d.log(from, until)}, nil, from, until, emit)
}

func (d dockerSource) log(from, until time.Time) containerLog {
	start, end := epochSpan(from, until)
	flag := func(name string, nanos int64) string { return fmt.Sprintf("--%s=%d.%09d", name, nanos/1e9, nanos%1e9) }
	args := []string{"logs", "--timestamps", flag("since", start), flag("until", end), "--", d.container}
	return containerLog{logCommand{logProgram: dockerProgram, args: args, subject: d.String()}, d.container}
}

type composeSource struct{ service, dir string }

// NewCompose reads the logs of all the containers of a service in the Compose project at dir.
func NewCompose(service, dir string) (Remote, error) {
	if err := checkCommandName(dockerName, "Compose service", service); err != nil {
		return nil, err
	}
	return composeSource{service, dir}, nil
}

func (c composeSource) String() string { return "Compose service " + c.service }

// Fetch asks Compose only for the containers. Its own logs command mixes their stdout and stderr.
func (c composeSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	listing, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	var logs []containerLog
	for _, name := range composeContainers(listing) {
		logs = append(logs, dockerSource{name}.log(from, until))
	}
	if len(logs) == 0 {
		return nil, result.Errorf(result.CodeNotFound, "%s has no container, running or stopped", c).
			WithFix("Start it with `docker compose up`. If the project has a name of its own, set COMPOSE_PROJECT_NAME.")
	}
	return fetchContainers(ctx, logs, nil, from, until, emit)
}

func (c composeSource) list(ctx context.Context) (string, error) {
	if _, err := os.Stat(c.dir); c.dir != "" && err != nil {
		return "", result.Errorf(result.CodeNotFound, "%s cannot be read: %v", c, err).WithFix("Keep the settings beside the Compose file.")
	}
	args := []string{"compose", "ps", "--all", "--format=json", "--", c.service}
	listing, err := logCommand{dockerProgram, args, c.dir, c.String()}.output(ctx)
	if err != nil && result.AsError(err).Fix == installCompose {
		return logCommand{composeProgram, args[1:], c.dir, c.String()}.output(ctx)
	}
	return listing, err
}

// composeContainers reads both forms of the listing: one array, or an object a line.
func composeContainers(listing string) []string {
	var names []string
	gjson.ForEachLine(listing, func(line gjson.Result) bool {
		for _, container := range line.Array() {
			if name := container.Get("Name").Str; dockerName().MatchString(name) {
				names = append(names, strings.Clone(name))
			}
		}
		return true
	})
	slices.Sort(names)
	return slices.Compact(names)
}
