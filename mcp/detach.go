package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// maxMessage is the most that the library takes over HTTP.
const maxMessage = 4 << 20

// detacher keeps a call going when its connection drops, so that only a
// client's own word stops a test.
//
// Without sessions (protocol 2026-07-28) a request's id is unique only to its
// client, and a client that cancels closes the call's connection too. So a
// cancellation goes to the calls that have its id and have lost their connection.
type detacher struct {
	next http.Handler

	mu        sync.Mutex
	stateless map[*detachedCall]bool
}

type detachedCall struct {
	id         string
	connection context.Context
	cancel     context.CancelFunc
}

func (d *detacher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if err != nil {
		writeJSON(w, http.StatusRequestEntityTooLarge, result.Invalidf("the message is cut short, or longer than 4 MiB").
			WithFix("Put a large request body in a file, and give body_file."))
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	method := protocol.MCPMethod(gjson.GetBytes(body, "method").Str)
	stateless := r.Header.Get(protocol.HeaderProtocolVersion) >= protocol.ProtocolVersion20260728
	switch {
	case method == protocol.MethodNotificationCancelled && stateless:
		d.cancel(gjson.GetBytes(body, "params.requestId").Raw)
		w.WriteHeader(http.StatusAccepted)
	case method == protocol.MethodToolsCall:
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 2*defaultPatience)
		defer cancel()
		if stateless {
			defer d.track(&detachedCall{gjson.GetBytes(body, "id").Raw, r.Context(), cancel})()
		}
		d.next.ServeHTTP(w, r.WithContext(ctx))
	default:
		d.next.ServeHTTP(w, r)
	}
}

func (d *detacher) track(call *detachedCall) (forget func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stateless == nil {
		d.stateless = map[*detachedCall]bool{}
	}
	d.stateless[call] = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.stateless, call)
	}
}

func (d *detacher) cancel(id string) {
	const overtaking = time.Second // the notification may arrive before the close
	d.mu.Lock()
	defer d.mu.Unlock()
	for call := range d.stateless {
		if call.id == id {
			giveUp := context.AfterFunc(call.connection, call.cancel)
			time.AfterFunc(overtaking, func() { giveUp() })
		}
	}
}
