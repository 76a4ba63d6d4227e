package mcp

import (
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"perflab/analysis/result"
	"perflab/engine"
)

// DefaultAddress is where the server listens unless told otherwise.
const DefaultAddress = "127.0.0.1:5200"

// CheckAddress refuses an address that is malformed, or open to other machines without a token.
func CheckAddress(address, token string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return result.Invalidf("%q is not an address to listen on", address).WithFix("Write it like --listen 127.0.0.1:5200.")
	}
	if token == "" && !isLoopback(host) {
		return result.Invalidf("other machines could reach %s, so it needs a token", address).
			WithFix("Listen on 127.0.0.1, or set PERFLAB_TOKEN to a long random secret that clients send as a bearer token.")
	}
	return nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Handler serves MCP at /mcp and results under /api. With a token, every request has to bear it.
func (s *Server) Handler(token string) http.Handler {
	const idleSession = 24 * time.Hour
	mux := http.NewServeMux()
	// admit checks the Host of every route, and knows when a token makes that needless.
	mux.Handle("/mcp", &detacher{next: server.NewStreamableHTTPServer(s.mcp,
		server.WithStateful(true), server.WithSessionIdleTTL(idleSession), server.WithDisableLocalhostProtection(true),
		server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))}) // its log would write across the dashboard
	s.addRoutes(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit(w, r, token) {
			mux.ServeHTTP(w, r)
		}
	})
}

// admit keeps out web pages, which can reach loopback under a name of their own or from another origin.
func admit(w http.ResponseWriter, r *http.Request, token string) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case err != nil || origin.String() != "" && !strings.EqualFold(origin.Host, r.Host):
		writeJSON(w, http.StatusForbidden, result.Errorf(result.CodeForbidden, "requests from other origins are refused").
			WithFix("Connect from a program, not from a web page."))
	case len(r.Header.Values(engine.LoadHeader)) > 0:
		writeJSON(w, http.StatusForbidden, result.Errorf(result.CodeForbidden, "an agent's load cannot call perflab's own tools").WithFix("Call the tool itself."))
	case token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		writeJSON(w, http.StatusForbidden, result.Errorf(result.CodeForbidden, "the Host header does not name this machine").
			WithFix("Connect to 127.0.0.1 or localhost."))
	case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(bearer), []byte(token)) != 1):
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeJSON(w, http.StatusUnauthorized, result.Errorf(result.CodeForbidden, "the bearer token is missing or wrong").
			WithFix("Send Authorization: Bearer with the value of the server's PERFLAB_TOKEN."))
	default:
		return true
	}
	return false
}
