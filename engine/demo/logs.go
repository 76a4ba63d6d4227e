package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"perflab/engine/logsource"
)

// Service is a made-up service with a simulated index of Elasticsearch. Each
// second's documents follow from that second alone, so every query sees the same.
type Service struct {
	Name    string
	Aliases []string
	seed    uint64
	route   string
	// onset is when its incident begins. fault is nil for a service without one.
	onset time.Time
	fault func(e *event)
}

// Services gives them with incidents that began some minutes before now, and go on.
func Services(now time.Time) []Service {
	ago := func(minutes int) time.Time {
		return now.Add(-time.Duration(minutes) * time.Minute).Truncate(time.Second)
	}
	return []Service{
		{"PaymentService", []string{"支付服务"}, 1, "POST /api/payments", ago(12), func(e *event) {
			e.log("", "[ERROR] - PaymentService - Database connection timeout after 30000ms on SQL-Server-01", "")
			e.respond(500, 30000)
		}},
		{"OrderService", []string{"订单服务"}, 2, "POST /api/orders", ago(12).Add(time.Second), func(e *event) {
			e.log("error", fmt.Sprintf("Checkout of order %d failed: PaymentService responded with 500", e.id), "")
			e.respond(502, 30010)
		}},
		{"InventoryService", []string{"库存服务"}, 3, "GET /api/stock", ago(7), func(e *event) {
			e.log("error", "Request processing failed", "java.util.concurrent.CompletionException: cannot refresh the catalogue\n\tat shop.stock.Catalogue.refresh(Catalogue.java:88)\n"+
				"Caused by: java.lang.OutOfMemoryError: Java heap space\n\tat shop.stock.SnapshotCache.put(SnapshotCache.java:41)")
			e.respond(500, 900)
		}},
		{"NotificationService", []string{"通知服务"}, 4, "POST /api/notifications", ago(40), func(e *event) {
			e.log("error", fmt.Sprintf("Cannot queue message %d: write /var/spool/outbox/%d.json: no space left on device", e.id, e.id), "")
			e.respond(503, 3)
		}},
		{"UserService", []string{"用户服务"}, 5, "GET /api/users", time.Time{}, nil},
	}
}

func (s Service) String() string { return "simulated Elasticsearch" }

// Fetch serves a week of history.
func (s Service) Fetch(ctx context.Context, from, until time.Time, emit func(logsource.Entry) bool) ([]string, error) {
	now := time.Now()
	at := from.Truncate(time.Second)
	if oldest := now.AddDate(0, 0, -7).Truncate(time.Second); at.Before(oldest) {
		at = oldest
	}
	for ; at.Before(until) && at.Before(now) && ctx.Err() == nil; at = at.Add(time.Second) {
		for _, d := range s.second(at) {
			text, _ := json.Marshal(d) // a document always encodes
			if !d.Time.Before(from) && d.Time.Before(until) && !emit(logsource.Entry{Stream: "logs-demo", Time: d.Time, Text: text}) {
				return nil, nil
			}
		}
	}
	return nil, ctx.Err()
}

// document is in the Elastic Common Schema.
type document struct {
	Time    time.Time `json:"@timestamp"`
	Level   string    `json:"log.level,omitempty"`
	Message string    `json:"message"`
	Service string    `json:"service.name"`
	Trace   string    `json:"trace.id"`
	Stack   string    `json:"error.stack_trace,omitempty"`
}

// event is one request, and what it logs.
type event struct {
	service   Service
	at        time.Time
	id        int
	trace     string
	documents []document
}

func (e *event) log(level, message, stack string) {
	e.at = e.at.Add(time.Millisecond)
	e.documents = append(e.documents, document{e.at.UTC(), level, message, e.service.Name, e.trace, stack})
}

func (e *event) respond(status, ms int) {
	e.log("info", fmt.Sprintf("%s responded %d in %d ms", e.service.route, status, ms), "")
}

func (s Service) second(at time.Time) []document {
	dice := rand.New(rand.NewPCG(s.seed, uint64(at.Unix()))) //nolint:gosec // only the look of chance
	e := event{service: s, at: at.Add(time.Duration(dice.IntN(900)) * time.Millisecond), id: 10000 + dice.IntN(90000), trace: fmt.Sprintf("%016x%016x", dice.Uint64(), dice.Uint64())}
	if s.fault != nil && !at.Before(s.onset) && (dice.IntN(100) < 30 || at.Equal(s.onset)) {
		s.fault(&e)
	} else {
		e.respond(200, 8+dice.IntN(60))
	}
	switch noise := dice.IntN(100); {
	case noise < 35:
		e.log("error", fmt.Sprintf("Failed to export %d spans: telemetry collector timed out after 2000ms", 5+dice.IntN(200)), "")
	case noise < 45:
		e.log("warn", fmt.Sprintf("Validation failed for request %d: currency is missing", e.id), "")
	case noise < 60:
		e.log("debug", fmt.Sprintf("Cache hit ratio is %d%%", 80+dice.IntN(20)), "")
	}
	return e.documents
}
