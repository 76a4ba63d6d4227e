//go:build linux

package main

import (
	"strings"

	"perflab/engine/testbed"
)

// benchCase is one load, which each tool expresses in its own flags.
type benchCase struct {
	name        string
	url         string
	connections int
	// streams is the number on each HTTP/2 connection, and zero for HTTP/1.1.
	streams int
	rate    int
	body    string
	// checks makes each reply hold a text. perflab also checks a JSON value.
	checks bool
	// planned sends three steps with data and an extraction.
	planned bool
	peers   []tool
	// dir takes the tools' files. idleURL tells when the server has finished with the run before.
	dir, idleURL string
}

func cases(nginx *testbed.Nginx) []benchCase {
	only := func(t tool) []tool { return []tool{t} }
	body := `{"note":"` + strings.Repeat("x", 1013) + `"}`
	return []benchCase{
		{name: "HTTP/1.1, 256 connections", url: nginx.Plain + "/", connections: 256, peers: []tool{wrk, bombardier, hey}},
		{name: "HTTP/1.1, 10 connections", url: nginx.Plain + "/", connections: 10, peers: only(wrk)},
		{name: "HTTP/1.1, 1,000 connections", url: nginx.Plain + "/", connections: 1000, peers: only(wrk)},
		{name: "HTTP/1.1, 10,000 connections", url: nginx.Plain + "/", connections: 10_000, peers: only(wrk)},
		{name: "100 kB replies, 256", url: nginx.Plain + "/100k", connections: 256, peers: only(wrk)},
		{name: "100 kB replies, 10,000", url: nginx.Plain + "/100k", connections: 10_000, peers: only(wrk)},
		{name: "POST of 1 kB, 256", url: nginx.Plain + "/", connections: 256, body: body, peers: only(wrk)},
		{name: "Checks on, 256", url: nginx.Plain + "/", connections: 256, checks: true, peers: only(wrk)},
		{name: "A plan of three steps, 256", url: nginx.Plain + "/", connections: 256, planned: true, peers: []tool{wrk, singleURL}},
		{name: "TLS, 256", url: nginx.TLS + "/", connections: 256, peers: []tool{wrk, bombardier}},
		{name: "TLS, 10,000", url: nginx.TLS + "/", connections: 10_000, peers: only(wrk)},
		{name: "TLS, 100 kB replies, 256", url: nginx.TLS + "/100k", connections: 256, peers: only(wrk)},
		{name: "HTTP/2 on TLS, 256 × 1 stream", url: nginx.TLS + "/", connections: 256, streams: 1, peers: only(h2load)},
		{name: "HTTP/2 on TLS, 16 × 16 streams", url: nginx.TLS + "/", connections: 16, streams: 16, peers: only(h2load)},
		{name: "HTTP/2 cleartext, 256 × 1 stream", url: nginx.H2C + "/", connections: 256, streams: 1, peers: only(h2load)},
		{name: "HTTP/2 cleartext, 16 × 16 streams", url: nginx.H2C + "/", connections: 16, streams: 16, peers: only(h2load)},
		{name: "HTTP/2 on TLS, 100 kB replies, 16 × 16", url: nginx.TLS + "/100k", connections: 16, streams: 16, peers: only(h2load)},
		{name: "Fixed 10,000/s, 64", url: nginx.Plain + "/", connections: 64, rate: 10_000, peers: only(vegeta)},
	}
}
