package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"perflab/analysis/profile/formats"
	"perflab/analysis/result"
)

// inspector is Node with its inspector open. It is sent only the commands of the two sampling profilers, and never code.
type inspector struct {
	Endpoint
	// session is the path of the WebSocket. The host that the server names with it is ignored, since the guard has not seen it.
	session string
}

func inspectorAt(ctx context.Context, e Endpoint) (Source, error) {
	list, err := e.get(ctx, "/json/list", nil, answerTime)
	if err != nil {
		return nil, err
	}
	var sessions []struct {
		URL string `json:"webSocketDebuggerUrl"`
	}
	if json.Unmarshal(list, &sessions) != nil || len(sessions) == 0 || !strings.HasPrefix(sessions[0].URL, "ws") {
		return nil, errAbsent
	}
	location, err := url.Parse(sessions[0].URL)
	if err != nil {
		return nil, errAbsent
	}
	return &inspector{e, location.Path}, nil
}

func (i *inspector) String() string { return "Node's inspector at " + i.URL.Host }

func (i *inspector) Record(ctx context.Context, duration time.Duration, started func()) (*result.Recording, error) {
	// Node answers between two turns of its event loop, which may be long.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), duration+3*answerTime)
	defer cancel()
	location := url.URL{Scheme: i.URL.Scheme, Host: i.URL.Host, Path: i.session}
	conn, _, err := websocket.Dial(steady, location.String(), &websocket.DialOptions{HTTPClient: i.Client, HTTPHeader: i.Header}) //nolint:bodyclose // the connection owns it
	if err != nil {
		return nil, i.unreachable(err)
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(formats.Largest)
	s := &session{ctx: steady, conn: conn}
	for _, method := range []string{"Profiler.enable", "HeapProfiler.startSampling", "Profiler.start"} {
		s.call(method)
	}
	if s.err == nil {
		started()
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
	cpu, heap := s.call("Profiler.stop"), s.call("HeapProfiler.stopSampling")
	if s.err != nil {
		return nil, i.unreachable(s.err)
	}
	b := formats.NewV8()
	err = errors.Join(b.Add(cpu), b.Add(heap))
	r := b.Done()
	r.Watched = []result.View{result.ViewHotspots, result.ViewLeaks}
	r.Notes = append(r.Notes, "Code that V8 inlined before the recording counts for its caller. To tell them apart, start Node with --no-turbo-inlining.")
	return r, err
}

// session speaks the DevTools protocol, and does nothing more after an error.
type session struct {
	ctx  context.Context
	conn *websocket.Conn
	id   int
	err  error
}

// call gives the profile in the reply, if there is one.
func (s *session) call(method string) json.RawMessage {
	type request struct {
		ID     int      `json:"id"`
		Method string   `json:"method"`
		Params struct{} `json:"params"`
	}
	if s.id++; s.err == nil {
		s.err = wsjson.Write(s.ctx, s.conn, request{ID: s.id, Method: method})
	}
	for s.err == nil {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Profile json.RawMessage }
		}
		if s.err = wsjson.Read(s.ctx, s.conn, &reply); s.err == nil && reply.ID == s.id {
			if reply.Error != nil {
				s.err = errors.New(method + ": " + result.Clip(reply.Error.Message, 200))
			}
			return reply.Result.Profile
		}
	}
	return nil
}
