package guard

import (
	"math"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/config"
)

func TestCapsThatCannotBeEnforcedAreRefused(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, caps := range []config.Agent{{MaxUsers: -1}, {MaxRate: math.NaN()}, {MaxDuration: result.Seconds(math.Inf(1))}} {
		if _, err := NewPolicy(config.Settings{Agent: caps}, "", ""); err == nil {
			t.Errorf("%+v was accepted", caps)
		}
	}
}

func TestACountOfRequestsGetsTheTimeThatTheCapLeaves(t *testing.T) {
	for _, c := range []struct{ limit, warmUp, want result.Seconds }{{600, 0, 600}, {0.5, 0, 0.5}, {2, 1.5, 0.5}, {2, 2, 0}, {2, 3, 0}} {
		g := (&Policy{limits: config.Agent{MaxUsers: 1, MaxRate: 1, MaxDuration: c.limit}}).For(Caller{Agent: true})
		load, err := g.Limit(result.Load{Users: 1, Requests: 1, WarmUp: c.warmUp})
		if (err != nil) != (c.want == 0) || err == nil && load.Duration != c.want {
			t.Errorf("%+v: got %g s, %v", c, load.Duration, err)
		}
	}
}
