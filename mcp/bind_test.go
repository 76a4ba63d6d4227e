package mcp

import (
	"errors"
	"reflect"
	"testing"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/result"
)

func FuzzBind(f *testing.F) {
	for _, seed := range []string{
		`{"url":"x","users":"3","duration":"1m","headers":["a: b"],"tags":"[\"a\"]","http2":"true"}`,
		`"{\"url\":1}"`, `[]`, `null`, `{"url":"x","rate":1e999}`, `{"url":{},"headers":{"a":[]}}`,
	} {
		f.Add([]byte(seed))
	}
	all := parametersOf(reflect.TypeFor[runArgs]())
	f.Fuzz(func(t *testing.T, raw []byte) {
		var args runArgs
		_, err := all.bind(protocol.CallToolParams{RawArguments: raw}, reflect.ValueOf(&args).Elem())
		if problem, ok := errors.AsType[*result.Error](err); err != nil && (!ok || problem.Fix == "") {
			t.Errorf("the error %v has no fix", err)
		}
	})
}
