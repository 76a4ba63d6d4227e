package plan

import "testing"

func FuzzExtractedLogin(f *testing.F) {
	f.Add("token", []byte(`{"token":"a.eyJpYXQiOjEsImV4cCI6OTl9.c"}`))
	f.Add("$.a[0]['b']", []byte(`{"a":[{"b":1}],"expires_in":"60"}`))
	f.Fuzz(func(t *testing.T, path string, body []byte) {
		take, err := newTake("token", 0, takeSection{JSON: path})
		if err != nil || take.path == "" {
			return
		}
		step, values := Step{Takes: []Take{take}}, Values{Slots: make([]Value, 1)}
		if step.Extract(body, nil, &values) == nil && step.Lasts(body, &values) < 0 {
			t.Errorf("it lasts %v", step.Lasts(body, &values))
		}
	})
}
