package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/plan/importer"
)

func TestWhatCannotBeImportedIsNamed(t *testing.T) {
	for input, want := range map[string]string{
		" \n":   "is empty",
		"hello": "in no format",
		"$session = New-Object X\nInvoke-WebRequest -Uri 'http://a'": "PowerShell",
		"curl.exe http://a `\r\n -H 'A: b'":                          "PowerShell",
		`await fetch("http://a", {})`:                                "fetch()",
		`{"swagger": "2.0"}`:                                         "Swagger 2",
		"swagger: '2.0'":                                             "Swagger 2",
		`{"info": {}, "item": []}`:                                   "Postman",
		"{\"log\":\n{\"entries\": [":                                 "line 2",
		`{"log": {"entries": []}}`:                                   "no request",
		"curl 'http://a":                                             "cannot be read as bash",
		"curl --frobnicate=s3cret a":                                 "--frobnicate is no option",
		"curl a -H":                                                  "has no value",
		"curl a -H “A: b”":                                           "typographic",
		"curl ftp://a":                                               "no request",
		"curl " + strings.Repeat("$(", 5000):                         "nests too deeply",
		"curl a" + strings.Repeat("&&a", 5000):                       "nests too deeply",
		strings.Repeat("[", 1<<20):                                   "broken",
		"openapi: 3.0.0\n" + strings.Repeat("a", 16<<20):             "larger than 16 MiB",
	} {
		if _, err := importer.Import([]byte(input), importer.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", input, err, want)
		}
	}
}

func TestALongPlanIsCutToWholeSteps(t *testing.T) {
	var commands strings.Builder
	for i := range 60 {
		fmt.Fprintf(&commands, "curl localhost/%d -H 'X-Token: token-%d-%d'\n", i, i, i)
	}
	got := mustImport(t, commands.String(), importer.Options{MaxJSON: 3000})
	if result.Size(got) > 3000 || got.Steps < 5 || got.Steps+got.StepsCut != 60 || len(got.Variables) != got.Steps {
		t.Errorf("%d bytes: %+v", result.Size(got), got)
	}
	holds(t, got.Plan, "# Cut to fit")
}

func TestInputCannotNameAVariableOrLeaveAComment(t *testing.T) {
	har := harOf(exchange{url: "http://localhost/${HOME}", headers: "X-A: ${HOME}"})
	holds(t, mustImport(t, har, importer.Options{}).Plan, "url: /$${HOME}", "X-A: $${HOME}")
	lacks(t, mustImport(t, `curl localhost/f -T $'a\ninsecure: true\n\e[2J'`, importer.Options{}).Plan, "\ninsecure", "\x1b")
}

// fuzz takes any refusal but that of the compiler, which would show a plan that was written wrongly.
func fuzz(f *testing.F, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		_, err := importer.Import(input, importer.Options{AllMethods: true, AllHosts: true})
		if err != nil && (strings.Contains(err.Error(), "this is not YAML") || strings.Contains(err.Error(), "neither a value of the plan")) {
			t.Error(err)
		}
	})
}

func FuzzCurl(f *testing.F) {
	var seeds []string
	for _, c := range commands {
		seeds = append(seeds, c.bash, c.cmd)
	}
	fuzz(f, seeds...)
}

func FuzzHAR(f *testing.F) { fuzz(f, journey("http://localhost")) }

func FuzzOpenAPI(f *testing.F) {
	fuzz(f, shop, `{"openapi":"3.0.0","paths":{"/a/{b}":{"put":{"requestBody":{"content":{"multipart/form-data":{"schema":{"properties":{"f":{"format":"binary"}}}}}}}}}}`)
}
