package report

import "perflab/analysis/result"

func (p *webPage) flameGraphs(result.Packed) {}
