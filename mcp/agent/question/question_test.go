package question

import (
	"slices"
	"testing"
	"time"

	"perflab/analysis/result"
)

func noon() time.Time { return time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC) }

func TestTimesOfDayLieInThePast(t *testing.T) {
	for text, want := range map[string][]string{
		"since 9:30":                   {"2027-01-04T09:30:00Z"},
		"between 2pm and 3pm":          {"2027-01-03T14:00:00Z", "2027-01-03T15:00:00Z"},
		"今天的日志":                        {"2027-01-04T00:00:00Z"},
		"from 2027-01-01T10:00:00Z on": {"2027-01-01T10:00:00Z"},
	} {
		if got := Read(text, "", noon()).Moments; !slices.Equal(got, want) {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

func TestServicesComeFromTheList(t *testing.T) {
	listed := []result.Service{{Name: "parcel"}, {Name: "parcel-router", Aliases: []string{"分拣"}}, {Name: "report-api"}}
	for text, want := range map[string]string{
		"why does the parcel router fail": "parcel-router", "why do parcels fail": "parcel", "分拣为什么报错": "parcel-router", "is the report service down": "report-api",
	} {
		if got := Read(text, "", noon()).Services(listed); !slices.Equal(got, []string{want}) {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Hit /a on localhost:1 with {\"a\":1} 两百五十个并发 for 1h30m\n7", "runs at http://localhost:1 with /a, /b-c.")
	f.Fuzz(func(_ *testing.T, text, background string) {
		Read(text, background, noon()).Services([]result.Service{{Name: "s"}, {Name: "服务"}, {Name: text}})
	})
}
