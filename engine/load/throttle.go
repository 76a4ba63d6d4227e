package load

import (
	"context"
	"sync"
	"time"

	"perflab/engine/wire"
)

// throttle keeps requests under a cap on their rate.
type throttle struct {
	// gap is the least time between them, and zero without a cap.
	gap      time.Duration
	mu       sync.Mutex
	nextSlot time.Duration
}

func gapAt(rateCap float64) time.Duration {
	if rateCap <= 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / rateCap)
}

// takeSlot lets a little unused allowance carry over, because timers are coarser than the gap.
func (t *throttle) takeSlot(now time.Duration) time.Duration {
	const carryOver = 20 * time.Millisecond
	t.mu.Lock()
	defer t.mu.Unlock()
	slot := max(t.nextSlot, now-carryOver)
	t.nextSlot = slot + t.gap
	return slot
}

// pass waits for a slot, and reports whether the request may still be sent.
func (t *throttle) pass(ctx context.Context) bool {
	if now := wire.Now(); t.gap > 0 && ctx.Err() == nil {
		if slot := t.takeSlot(now); slot > now {
			sleep(ctx, slot-now)
		}
	}
	return ctx.Err() == nil
}
