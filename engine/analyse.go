package engine

import (
	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

// Analyse reads a result that has ended, and analyses each of its sides afresh. It sends no load.
func (l *Lab) Analyse(ref string) (result.Result, []diagnose.Analysis, error) {
	record, err := l.record(ref)
	if err == nil && record.Result.Kind == result.KindProfile {
		err = result.Invalidf("%s is a profile, and sent no load", record.Result.ID).WithFix("Give its id to `perflab profile ID`.")
	}
	if err != nil {
		return result.Result{}, nil, err
	}
	return record.Result, diagnose.Sides(record), nil
}
