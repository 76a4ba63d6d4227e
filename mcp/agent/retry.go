package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

const (
	maxAttempts = 5
	// maxWait is what a per-minute limit can ask for. A longer wait means a daily one, which nobody sits out.
	maxWait      = time.Minute
	checkBaseURL = "Check OPENAI_BASE_URL, which mostly ends in /v1."
)

// retrier sends a model's requests. It lies below the API's library, whose errors have lost the headers.
type retrier struct {
	model, host, key string
	client           *http.Client
	sleep            func(context.Context, time.Duration)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Do gives a successful response, or a *result.Error.
func (r *retrier) Do(request *http.Request) (*http.Response, error) {
	var payload []byte
	if request.Body != nil {
		payload, _ = io.ReadAll(request.Body) // it is in memory
	}
	for attempt := 1; ; attempt++ {
		again := request.Clone(request.Context())
		again.Body = io.NopCloser(bytes.NewReader(payload))
		response, body, err := r.fetch(again)
		var problem *result.Error
		var passing bool
		var asked time.Duration
		if err != nil {
			// Nothing listens, or ten minutes have gone by: trying again only keeps the person waiting.
			op, _ := errors.AsType[*net.OpError](err)
			passing = (op == nil || op.Op != "dial") && !errors.Is(err, context.DeadlineExceeded) && !strings.Contains(err.Error(), "certificate")
			problem = r.problem(result.CodeUnreachable, "Check OPENAI_BASE_URL, and that the server runs.", "the model's server at "+r.host+" "+whyUnreachable(err), "")
		} else if problem, passing = r.judge(response, body); problem == nil {
			return response, nil
		} else {
			asked = retryAfter(response.Header)
		}
		if asked > maxWait {
			problem.Fix = fmt.Sprintf("It asks for a wait of %s. Ask again then.", asked.Round(time.Second))
		}
		if !passing || attempt == maxAttempts || asked > maxWait || request.Context().Err() != nil {
			return nil, problem
		}
		backoff := time.Second << (attempt - 1)
		r.sleep(request.Context(), cmp.Or(asked, backoff)+rand.N(backoff/4)) //nolint:gosec // jitter needs no secrecy
	}
}

func (r *retrier) fetch(request *http.Request) (*http.Response, []byte, error) {
	const most = 16 << 20
	response, err := r.client.Do(request) //nolint:gosec // the person names the server
	if err != nil {
		return nil, nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, most))
	_ = response.Body.Close() // it has been read
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, err
}

// judge says what is wrong with a response, if anything, and whether that may pass.
func (r *retrier) judge(response *http.Response, body []byte) (problem *result.Error, passing bool) {
	status, fault := response.StatusCode, gjson.GetBytes(body, "error")
	if fault.Type == gjson.Null {
		fault = gjson.GetBytes(body, "choices.0.error")
	}
	if status == http.StatusOK && fault.Type != gjson.Null { // OpenRouter has sent its status before the model fails
		status = cmp.Or(int(fault.Get("code").Int()), http.StatusBadGateway)
	}
	said := cmp.Or(fault.Get("message").Str, fault.Str, gjson.GetBytes(body, "message").Str)
	mentions := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(fault.Raw + said) }
	switch {
	case status == http.StatusOK && json.Valid(body):
		return nil, false
	// OpenRouter's 402 passes only if it names a wait.
	case mentions(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded`), status == http.StatusPaymentRequired && retryAfter(response.Header) == 0:
		return r.problem(result.CodeCredentials, "Add credit or raise the limit. Waiting does not help.", "the account at "+r.host+" has no quota left", said), false
	case status == http.StatusUnauthorized && r.key == "":
		return r.problem(result.CodeCredentials, "Set OPENAI_API_KEY.", r.host+" needs an API key", ""), false
	case status == http.StatusUnauthorized: // its message may quote a part of the key
		return r.problem(result.CodeCredentials, "Check that OPENAI_API_KEY is a key for this server.", r.host+" refuses the API key", ""), false
	case mentions(`not support (tool|function)|support tool use|tools?"? (is |are )?not supported|enable-auto-tool-choice`):
		return r.problem(result.CodeRejected, "Choose a model that supports tool calls.", "the model "+r.model+" cannot call tools", said), false
	case status < 500 && mentions(`model_not_found|model.*(not found|not exist)|not a valid model|no endpoints found`):
		return r.problem(result.CodeNotFound, "Check the name after --model. With Ollama, run `ollama pull` first.", r.host+" has no model "+r.model, said), false
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return r.problem(result.CodeRejected, "Ask again in a minute.", r.host+" limits the rate of requests", said), true
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		return r.problem(result.CodeUnreachable, "Ask again later, or try another model.", fmt.Sprintf("%s keeps failing with status %d", r.host, status), said), true
	case status == http.StatusOK, status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return r.problem(result.CodeRejected, checkBaseURL, r.host+" has no chat API at that path", said), false
	}
	return r.problem(result.CodeRejected, "Try another model.", fmt.Sprintf("%s refuses the request with status %d", r.host, status), said), false
}

// problem quotes what the server said, without the key: some echo it, whole or starred in the middle.
func (r *retrier) problem(code result.Code, fix, message, said string) *result.Error {
	if r.key != "" {
		said = strings.ReplaceAll(said, r.key, "***")
	}
	if said = regexp.MustCompile(`\bsk-[\w*.-]+`).ReplaceAllString(said, "***"); said != "" {
		message += ": " + result.Clip(said, 300)
	}
	return result.Errorf(code, "%s", message).WithFix(fix)
}

// retryAfter is zero if the server names no wait.
func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * 3600 // keeps an absurd figure from overflowing
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, 1000*year) * float64(time.Millisecond))
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}
