package result

import (
	"encoding/binary"
	"encoding/json"
	"slices"
)

// Packed is a Recording as it is stored: the length of its JSON, that JSON, the number of nodes, and then as
// varints each node's distance to its parent, its frame, and its weight on each track.
type Packed []byte

// Pack encodes r.
func (r *Recording) Pack() Packed {
	head, _ := json.Marshal(r) // the types of this package always encode
	p := append(binary.AppendUvarint(nil, uint64(len(head))), head...)
	p = binary.AppendUvarint(p, uint64(len(r.Nodes)))
	for n := 1; n < len(r.Nodes); n++ {
		p = binary.AppendUvarint(p, uint64(n-int(r.Nodes[n].Parent)))
		p = binary.AppendUvarint(p, uint64(r.Nodes[n].Frame))
	}
	for _, track := range r.Tracks {
		for _, weight := range track.Self {
			p = binary.AppendUvarint(p, uint64(weight))
		}
	}
	return p
}

// Unpack trusts nothing, since p may come from a baseline file.
func (p Packed) Unpack() (*Recording, error) {
	sound := true
	next := func(most uint64) uint64 {
		value, n := binary.Uvarint(p)
		if sound = sound && n > 0 && value <= most; !sound {
			return 0
		}
		p = p[n:]
		return value
	}
	var r Recording
	length := int(next(uint64(len(p))))
	if sound = sound && length <= len(p) && json.Unmarshal(p[:length], &r) == nil && len(r.Tracks) <= len(Measures); sound {
		p = p[length:]
	}
	r.Nodes = make([]Call, max(next(uint64(len(p))), 1))
	r.Nodes[0].Frame = -1
	for n := 1; n < len(r.Nodes) && sound; n++ {
		back, frame := int(next(uint64(n))), int(next(uint64(len(r.Frames))))
		r.Nodes[n], sound = Call{int32(n - back), int32(frame)}, sound && back > 0 && frame < len(r.Frames)
	}
	for i := 0; i < len(r.Tracks) && sound; i++ {
		t, room := &r.Tracks[i], uint64(1<<62)
		t.Self, sound = make([]int64, len(r.Nodes)), slices.Contains(Measures, t.Measure)
		for n := range t.Self {
			t.Self[n] = int64(next(room))
			room -= uint64(t.Self[n])
		}
	}
	if !sound {
		return nil, Errorf(CodeStore, "the stored recording is damaged").WithFix("Record it again, or load its file again.")
	}
	return &r, nil
}
