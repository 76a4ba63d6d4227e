package plan_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"perflab/analysis/result"
	"perflab/engine/plan"
)

func checksOf(t *testing.T, req result.Request) *plan.Checks {
	t.Helper()
	return &compile(t, req, world{"V": "hunter22"}).Steps[0].Checks
}

func TestStatusChecks(t *testing.T) {
	usual, given := checksOf(t, result.Request{}), checksOf(t, result.Request{ExpectStatus: []string{"201, 4XX", "503"}})
	for status, want := range map[int][2]bool{
		199: {false, false}, 200: {true, false}, 201: {true, true}, 399: {true, false}, 400: {false, true}, 499: {false, true}, 500: {false, false}, 503: {false, true},
	} {
		if got := [2]bool{usual.Status(status), given.Status(status)}; got != want {
			t.Errorf("%d: got %v, want %v", status, got, want)
		}
	}
}

func TestBadChecks(t *testing.T) {
	for _, status := range []string{"", "ok", "99", "1000", "xx", "20x", "200-299"} {
		refusal(t, result.Request{ExpectStatus: []string{status}}, nil)
	}
	for _, check := range []string{"", "$", "=1", "a!=1", "a>=1"} {
		refusal(t, result.Request{ExpectJSON: []string{check}}, nil)
	}
	refusal(t, result.Request{ExpectBody: []string{""}}, nil)
	refusal(t, result.Request{Method: "head", ExpectBody: []string{"a"}}, nil)
}

func TestJSONChecks(t *testing.T) {
	const body = "\ufeff" + ` {"status":"ok","n":1.0,"text":"7","up":true,"none":null,"id":9007199254740993,"$ref":"x","a b":"c=d","items":[{"id":7}, 2]}` + "\r\n"
	for check, want := range map[string]bool{
		"status": true, "missing": false, "status=ok": true, `$.status == "ok"`: true, "status=OK": false, "status=": false,
		"n=1": true, "n=1.5": false, `n="1"`: false, "text=7": true, "up=true": true, "up=false": false, "up=1": false,
		"none": true, "none=null": true, "missing=null": false, "id=9007199254740993": true, "id=9007199254740992": false,
		"$ref=x": true, "$status": false, "$['a b']=c=d": true, "items[0].id=7": true, "items.0.id=8": false, "items.#=2": true,
		`items=[{"id": 7},2]`: true, "items=[]": false,
	} {
		if err := checksOf(t, result.Request{ExpectJSON: []string{check}}).Body([]byte(body), nil); (err == nil) != want {
			t.Errorf("%s: got %v, want %v", check, err, want)
		}
	}
	checks := checksOf(t, result.Request{ExpectJSON: []string{"status=ok"}})
	for _, body := range []string{"", "{", `<p>{"status":"ok"}</p>`, `{"status":"ok","items":[`, `{"status":"ok"}<br>Fatal error`} {
		if checks.Body([]byte(body), nil) == nil {
			t.Errorf("%q passes", body)
		}
	}
}

func TestAFailedCheckNamesTheVariableAndNotItsValue(t *testing.T) {
	checks := checksOf(t, result.Request{ExpectBody: []string{"hello", "${V}"}})
	if err := checks.Body([]byte("hello hunter22"), nil); err != nil {
		t.Error(err)
	}
	if err := checks.Body([]byte("hello"), nil); err == nil || !strings.Contains(err.Error(), "${V}") {
		t.Errorf("got %v", err)
	}
}

func FuzzJSONCheck(f *testing.F) {
	f.Add("$.items[0].id==7", `{"items":[{"id":7}]}`)
	f.Add(`a.#.b|@this={"c":1}`, `{"a":[{"b":null}]}`)
	f.Fuzz(func(t *testing.T, check, body string) {
		if p, err := plan.Compile(withURL(result.Request{ExpectJSON: []string{check}}), world{}); err == nil {
			if p.Steps[0].Checks.Body([]byte(body), nil) == nil && !strings.ContainsAny(body, "{[") {
				t.Error("it passes on what is not JSON")
			}
		}
		if !utf8.ValidString(body) || strings.Contains(body, "${") {
			return
		}
		quoted, _ := json.Marshal(body)
		checks := checksOf(t, result.Request{ExpectJSON: []string{"v=" + string(quoted)}})
		if checks.Body([]byte(`{"v":`+string(quoted)+`}`), nil) != nil || checks.Body([]byte(`{"v":"x`+string(quoted[1:])+`}`), nil) == nil {
			t.Errorf("v=%s does not tell its value from another", quoted)
		}
	})
}
