package plan_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"perflab/engine/plan"
)

var documentedWorld = world{"people.csv": "email,password,age\na@example.com,hunter22,7\n", "photo.png": "png", "PERFLAB_VAR_PASSWORD": "hunter22", "PERFLAB_VAR_KEY": "hunter22"}

func document(tb testing.TB, name string) string {
	tb.Helper()
	content, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func documentedPlans(tb testing.TB) (plans []string) {
	tb.Helper()
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(document(tb, "plans.md"), -1) {
		plans = append(plans, block[1])
	}
	if plans == nil {
		tb.Fatal("docs/plans.md has no example")
	}
	return plans
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	if document(t, "plan.schema.json") != string(plan.Schema()) {
		t.Error("run: go run . schema > docs/plan.schema.json")
	}
}

func TestTheDocumentedPlansCompileAndFitTheSchema(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(plan.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			return err
		}
		return resolved.Validate(value)
	}
	for _, text := range documentedPlans(t) {
		if _, err := compileScript(t, text, documentedWorld).Level(plan.LoadRequest{}, true); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
		if err := validate(text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
	for _, text := range []string{"steps: [{ulr: /a}]", "steps: [{name: a}]", "load: {users: many}", "data: {d: {file: d.csv, order: never}}"} {
		if validate(text) == nil {
			t.Errorf("the schema takes %s", text)
		}
	}
}
