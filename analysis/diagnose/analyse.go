package diagnose

import "perflab/analysis/result"

type Analysis struct {
	result.Diagnosis
	Findings []result.Finding
	Notes    []string
}

func Analyse(record result.Record, side result.Side) Analysis {
	t := record.Totals(side)
	return Analysis{Findings: Findings(&t)}
}

func OfBothSides(record result.Record) []result.Finding { return record.Result.Findings }
