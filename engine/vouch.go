package engine

import (
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// vouched refuses a request from a baseline file that would send this machine's variables or files to a place that only the file names.
func vouched(stored *result.Request, again result.Request) error {
	if stored == nil {
		return nil
	}
	r := *stored
	if !strings.Contains(string(result.JSON(r)), "${") && !slices.ContainsFunc(r.Files(), func(path *string) bool { return *path != "" }) {
		return nil
	}
	here := regexp.MustCompile(`^https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:[/?]|$)`)
	const afresh = "Type the test out for `perflab run`, and give both ids to `perflab compare`."
	for _, place := range []struct {
		what, fix string
		unnamed   bool
	}{
		{r.URL, "If that is the right server, give it with --url.", r.URL != "" && again.URL == "" && !here.MatchString(r.URL)},
		{"the servers of a plan in it", afresh, r.Plan != "" && again.Plan+again.PlanFile == ""},
		{r.MetricsURL, afresh, r.MetricsURL != "" && again.MetricsURL == "" && !here.MatchString(r.MetricsURL)},
		{r.PprofURL, afresh, r.PprofURL != "" && again.PprofURL == "" && !here.MatchString(r.PprofURL)},
		{"a proxy, a socket or an address of its choice", afresh, r.Proxy != "" && again.Proxy == "" || r.UnixSocket != "" || len(r.Resolve) > 0},
	} {
		if place.unnamed {
			return result.Invalidf("this result came from a baseline file, and would send your variables or files to %s", result.Clip(place.what, 200)).WithFix(place.fix)
		}
	}
	return nil
}
