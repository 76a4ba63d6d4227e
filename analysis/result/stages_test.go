package result_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"perflab/analysis/result"
)

// levelAt gives the level at a time, and its integral up to then.
func levelAt(stages result.Stages, at float64) (level, area float64) {
	var from float64
	for _, s := range stages {
		length := float64(s.Duration)
		if at < length {
			level = from + (s.Level-from)*at/length
			return level, area + (from+level)/2*at
		}
		at, area, from = at-length, area+(from+s.Level)/2*length, s.Level
	}
	return 0, area
}

func TestStagesAgreeWithTheirLevels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var stages result.Stages
		for range 1 + random.IntN(5) {
			stages = append(stages, result.Stage{Duration: result.Seconds(random.IntN(4)), Level: float64(random.IntN(4) * 5)})
		}
		_, all := levelAt(stages, 100)
		for n, last := 0.0, 0.0; n < all; n++ {
			at := stages.Accrues(n)
			if _, area := levelAt(stages, at); math.Abs(area-n) > 1e-6 || at < last {
				t.Fatalf("%v: arrival %g is at %g, after %g, where %g have accrued", stages, n, at, last, area)
			}
			last = at
		}
		if at := stages.Accrues(all); !math.IsInf(at, 1) {
			t.Fatalf("%v: an arrival too many, at %g", stages, at)
		}

		user, now := float64(random.IntN(16)), 10*random.Float64()
		at := stages.Reaches(user, now)
		if level, _ := levelAt(stages, at+1e-9); at < now || !math.IsInf(at, 1) && level <= user {
			t.Fatalf("%v: from %g, user %g starts at %g, at a level of %g", stages, now, user, at, level)
		}
		for before := now; before < min(at, 20)-1e-6; before += 0.05 {
			if level, _ := levelAt(stages, before); level > user+1e-9 {
				t.Fatalf("%v: user %g rests at %g, at a level of %g", stages, user, before, level)
			}
		}
	}
}
