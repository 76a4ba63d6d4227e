// Package config reads the settings. None is needed.
package config

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/result"
)

// ProjectFile is the name of the settings in a project's root.
const ProjectFile = "perflab.yaml"

// Settings is one file of settings.
type Settings struct {
	// Allow, Agent and NATS grant permissions, so they count only in files that an agent cannot edit.
	NATS     NATS               `yaml:"nats"`
	Allow    []string           `yaml:"allow"`
	Agent    Agent              `yaml:"agent"`
	Origins  map[string]Origin  `yaml:"origins"`
	Services map[string]Service `yaml:"services"`
}

// NATS says how to reach the server that workers meet on. All but the URL are files.
type NATS struct {
	URL    string `yaml:"url"`
	Creds  string `yaml:"creds"`
	CACert string `yaml:"cacert"`
	Cert   string `yaml:"cert"`
	Key    string `yaml:"key"`
}

// Agent holds the limits on agents. A zero leaves the default.
type Agent struct {
	ReadOnly    bool           `yaml:"read_only"`
	MaxUsers    int            `yaml:"max_users"`
	MaxRate     float64        `yaml:"max_rate"`
	MaxDuration result.Seconds `yaml:"max_duration_seconds"`
}

// Valid reports whether every limit can be enforced. NaN cannot: no load would ever compare as beyond it.
func (a Agent) Valid() bool {
	const most = 1e9 // as seconds, still a time.Duration
	within := func(limit float64) bool { return limit >= 0 && limit <= most }
	return within(float64(a.MaxUsers)) && within(a.MaxRate) && within(float64(a.MaxDuration))
}

// Origin holds what every request to one origin carries.
type Origin struct {
	Headers map[string]string `yaml:"headers"`
}

// UnmarshalYAML keeps each header's value as it was typed.
func (o *Origin) UnmarshalYAML(decode func(any) error) error {
	var typed struct {
		Headers map[string]string `yaml:"headers"`
	}
	err := decode(&typed)
	o.Headers = typed.Headers
	return err
}

// quoted finds where the decoder's errors show a value, which may be a credential.
var quoted = regexp.MustCompile(" `[^`]*`")

// Parse reads a file's content. path names it in errors.
func Parse(path string, content []byte) (settings Settings, err error) {
	text := result.Text(content)
	if line := result.UndecodedLine(content, text); line > 0 {
		return settings, result.Invalidf("%s: line %d is not UTF-8, so its letters could be those of several encodings", path, line).WithFix("Save the file as UTF-8.")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&settings); err != nil && !errors.Is(err, io.EOF) {
		if pasted := Pasted(text); pasted != nil {
			return settings, result.Invalidf("%s: line %d: %s", path, pasted.Line, pasted.Message).WithFix(pasted.Fix)
		}
		said := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:")
		return settings, result.Invalidf("%s: %s", path, result.Clip(strings.Join(strings.Fields(quoted.ReplaceAllString(said, "")), " "), 500)).
			WithFix("Correct that line. The keys are allow, agent, nats, origins and services, a number takes no quotes, and a value that starts with * or holds ${ needs quotes.")
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return settings, result.Invalidf("%s holds a second YAML document, whose settings would be ignored", path).WithFix("Remove the --- line between the two.")
	}
	if !settings.Agent.Valid() {
		return settings, result.Invalidf("%s: a limit under agent is out of range", path).WithFix("Give it a positive value of at most a billion, or remove it for the default.")
	}
	for _, origin := range settings.Origins {
		for name, value := range origin.Headers {
			if CurlyQuoted(value) {
				return settings, result.Invalidf("%s: the header %s stands in curly quotes, which YAML takes for part of it", path, result.Clip(name, 60)).WithFix("Write straight quotes in their place.")
			}
		}
	}
	for _, file := range []*string{&settings.NATS.Creds, &settings.NATS.CACert, &settings.NATS.Cert, &settings.NATS.Key} {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	for name, s := range settings.Services {
		s.Dir, _ = filepath.Abs(filepath.Dir(path)) // without a working folder it is empty
		settings.Services[name] = s
	}
	return settings, nil
}

// Trusted reads the user's settings, if there are any, and then the file named with --config.
func Trusted(named string) ([]Settings, error) {
	var all []Settings
	for _, path := range []string{userFile(), named} {
		content, err := readSettings(path)
		if path == "" || path != named && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
			continue
		}
		if err != nil {
			return nil, result.Invalidf("cannot read the settings: %v", err).WithFix("Check the file's path and permissions.")
		}
		settings, err := Parse(path, content)
		if err != nil {
			return nil, err
		}
		all = append(all, settings)
	}
	return all, nil
}

func readSettings(path string) ([]byte, error) {
	const largest = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, largest+1))
	if len(content) > largest {
		return nil, errors.New(path + " is larger than 1 MiB")
	}
	return content, err
}

// SortedKeys gives a map of settings a steady order.
func SortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func userFile() string {
	if dir := xdg("XDG_CONFIG_HOME", ".config"); dir != "" {
		return filepath.Join(dir, "perflab", "config.yaml")
	}
	return ""
}

// DataDir is where results live.
func DataDir() (string, error) {
	if dir := os.Getenv("PERFLAB_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := xdg("XDG_DATA_HOME", filepath.Join(".local", "share")); dir != "" {
		return filepath.Join(dir, "perflab"), nil
	}
	return "", result.Errorf(result.CodeStore, "there is no home folder to keep results in").WithFix("Set PERFLAB_HOME to a folder that perflab may write to.")
}

func xdg(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	if home := Home(); home != "" {
		return filepath.Join(home, fallback)
	}
	return ""
}

// Home is the user's home folder, also when a desktop client starts perflab with an empty environment.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if current, err := user.Current(); err == nil {
		return current.HomeDir
	}
	return ""
}
