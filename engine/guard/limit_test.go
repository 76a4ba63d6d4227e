package guard

import (
	"testing"

	"perflab/analysis/result"
	"perflab/engine/config"
)

func TestALoadFromAFileCannotHideWhatItSends(t *testing.T) {
	g := &Guard{agent: true, policy: &Policy{limits: config.Agent{MaxUsers: 2, MaxRate: 50, MaxDuration: 30}}}
	for _, load := range []result.Load{
		{Users: 1, Duration: -1},
		{Users: 1, Duration: 90, WarmUp: -80},
		{Users: 1, Duration: 1, Rate: -1},
		{Users: 1, Duration: 1, Rate: 1, Stages: result.Stages{{Duration: 1, Level: 1e6}}},
	} {
		if _, err := g.Limit(load); err == nil {
			t.Errorf("%+v passes", load)
		}
	}
}
