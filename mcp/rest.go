package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"perflab/analysis/result"
	"perflab/engine"
)

func (s *Server) addRoutes(mux *http.ServeMux) {
	mux.Handle("GET /api/results", route(func(r *http.Request) (result.List, error) {
		query := r.URL.Query()
		limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
		offset, offsetErr := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))
		if errors.Join(limitErr, offsetErr) != nil {
			return result.List{}, result.Invalidf("limit and offset must be whole numbers").WithFix("Write them like ?limit=20&offset=40.")
		}
		return s.lab.List(engine.Filter{
			Kind: result.Kind(query.Get("kind")), Status: result.Status(query.Get("status")),
			Text: query.Get("search"), Tag: query.Get("tag"), Limit: limit, Offset: offset,
		})
	}))
	mux.Handle("GET /api/results/{id}", route(func(r *http.Request) (result.Result, error) { return s.lab.Result(r.PathValue("id")) }))
	mux.Handle("GET /api/results/{id}/intervals", route(func(r *http.Request) (result.Series, error) { return s.lab.Series(r.PathValue("id")) }))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusNotFound, result.Errorf(result.CodeNotFound, "there is no such route").
			WithFix("MCP is at /mcp. Read results with GET /api/results, /api/results/ID and /api/results/ID/intervals."))
	})
}

var (
	httpStatuses = map[result.Code]int{result.CodeInvalid: http.StatusBadRequest, result.CodeNotFound: http.StatusNotFound}
	restWording  = strings.NewReplacer("--", "", "`perflab list`", "GET /api/results")
)

func route[T any](read func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := read(r)
		if err == nil {
			writeJSON(w, http.StatusOK, value)
			return
		}
		problem := *result.AsError(err)
		problem.Fix = restWording.Replace(problem.Fix)
		writeJSON(w, cmp.Or(httpStatuses[problem.Code], http.StatusInternalServerError), problem)
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client may have gone
}
