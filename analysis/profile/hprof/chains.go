package hprof

// joinEnds finds the pairs of fields that hold one doubly linked chain by its
// two ends, and reports whether there are any. The paths from the ends meet in
// the middle, so that each seems to hold half, and neither dominates anything.
func (s *search) joinEnds() bool {
	type chain struct {
		holder groupID
		class  int32
	}
	ends := map[chain]*group{}
	joined := false
	for _, g := range s.groups[1:] {
		x := &s.labels.all[g.via]
		if !g.chained() || g.weight < s.threshold/2 || g.retained > g.weight/2 || x.kind != kindField && x.kind != kindStatic {
			continue
		}
		key := chain{g.parent, s.class[g.largest]}
		if first := ends[key]; first == nil {
			ends[key] = g
		} else if s.labels.all[first.via].otherEnd == labelNone {
			x.otherEnd, joined = first.via, true
		}
	}
	return joined
}

// otherEnd names the field that holds a group's chain by its other end, if one does.
func (s *search) otherEnd(g *group) string {
	for _, x := range s.labels.all {
		if x.otherEnd != labelNone && x.otherEnd == g.via {
			return x.name
		}
	}
	return ""
}
