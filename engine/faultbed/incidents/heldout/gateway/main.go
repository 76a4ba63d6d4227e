// Gateway is a shipping service that logs through slog, as logfmt or, with -json, as JSON.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/smtp"
	"os"
	"strconv"
	"time"
)

var (
	state   = os.DirFS(os.Getenv("STATE"))
	carrier = &http.Client{Timeout: 2 * time.Second}
	leaked  = make(chan fs.File, 4096)
)

func address(name string) string { return net.JoinHostPort("127.0.0.1", os.Getenv(name+"_PORT")) }

func enabled(name string) bool {
	_, err := fs.Stat(state, name)
	return err == nil
}

func fetch(client *http.Client, url string) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func ship(r *http.Request) (int, error) {
	var surcharges map[string]int
	if enabled("surcharges") {
		surcharges[r.PathValue("id")]++ //nolint:staticcheck // the planted bug
	}
	bundle, err := state.Open("ca.pem")
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("loading trust store: %w", err)
	}
	if enabled("leak") {
		leaked <- bundle
	} else {
		_ = bundle.Close()
	}
	if err := fetch(carrier, "https://"+address("PARTNER")+"/v2/rates"); err != nil {
		return http.StatusBadGateway, fmt.Errorf("quoting parcel %s: %w", r.PathValue("id"), err)
	}
	return http.StatusOK, nil
}

func track(r *http.Request) (int, error) {
	if _, err := strconv.Atoi(r.PathValue("id")); err != nil {
		return http.StatusBadRequest, fmt.Errorf("tracking number: %w", err)
	}
	return http.StatusOK, nil
}

func logged(handle func(*http.Request) (int, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		status, err := handle(r)
		if err != nil {
			slog.Error("handler returned an error", "route", r.Pattern, "err", err)
		}
		w.WriteHeader(status)
		slog.Info("served", "path", r.URL.Path, "status", status, "elapsed", time.Since(start))
	}
}

func repeat(pause time.Duration, failure string, job func() error) {
	for range time.Tick(pause) {
		if err := job(); err != nil {
			slog.Error(failure, "err", err)
		}
	}
}

func main() {
	asJSON := flag.Bool("json", false, "log JSON")
	flag.Parse()
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, nil)
	if *asJSON {
		handler = slog.NewJSONHandler(os.Stderr, nil)
	}
	slog.SetDefault(slog.New(handler))
	go repeat(150*time.Millisecond, "dispatch notice undelivered", func() error {
		return smtp.SendMail(address("MAIL"), nil, "shop@example.com", []string{"buyer@example.com"}, nil)
	})
	go repeat(300*time.Millisecond, "span export", func() error {
		return fetch(&http.Client{Timeout: 250 * time.Millisecond}, "http://"+address("METRICS")+"/v1/traces")
	})
	http.Handle("/ship/{id}", logged(ship))
	http.Handle("/track/{id}", logged(track))
	server := http.Server{Addr: address("APP"), ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(handler, slog.LevelError)}
	slog.Error("server stopped", "err", server.ListenAndServe())
}
