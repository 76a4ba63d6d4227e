package diagnose

import (
	"fmt"
	"net/http"

	"perflab/analysis/result"
)

func rateNotMet(s *result.Segment) *result.Finding {
	// When this machine is at fault, its own finding says so.
	if s.RateMet() || shortage(s) != nil || generatorCPU(s) != nil || pacerLate(s) != nil {
		return nil
	}
	t := &s.Tally
	evidence := fmt.Sprintf("%s of %s arrivals never left", result.FormatCount(t.NotSent), result.FormatCount(t.Sent+t.NotSent))
	if t.NotSent == 0 {
		evidence = "the last request left " + result.FormatMillis(result.Millis(s.Overrun)) + " after its schedule had ended"
	}
	return &result.Finding{
		Cause: result.CauseRateNotMet, Severity: result.High, Confidence: result.High,
		Summary: fmt.Sprintf("The rate of %s/s was not met: %s could not keep up with it.", result.FormatNumber(s.Load.Rate), result.Plural(t.Users, "user")),
		Evidence: []string{evidence,
			"once sent, a request took " + result.FormatMillis(result.Millis(t.ServiceTime.Span().Mean())) + " on average"},
		Advice: []string{"If the server can take more requests at once, raise --users. Otherwise it is past its capacity: lower --rate."},
	}
}

func failures(s *result.Segment) *result.Finding {
	t := &s.Tally
	if t.Failed == 0 || len(t.Failures) == 0 {
		return nil
	}
	main := result.ByCount(t.Failures)[0]
	finding := &result.Finding{
		Cause: result.CauseErrors, Severity: result.Low, Confidence: result.High,
		Summary: fmt.Sprintf("%s of requests failed, most often as %s.", share(t.Failed, t.Sent), main),
		Advice:  []string{FailureFix(main)},
	}
	if t.ErrorPct() >= 5 {
		finding.Severity = result.High
	} else if t.ErrorPct() > 1 {
		finding.Severity = result.Medium
	}
	for _, failure := range result.ByCount(t.Failures) {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s: %s", failure, result.Plural(t.Failures[failure], "request")))
	}
	if limited := t.Statuses[http.StatusTooManyRequests]; main == result.FailStatus && limited*2 > t.Failed {
		finding.Cause = result.CauseRateLimit
		finding.Summary = fmt.Sprintf("The server limits the rate: %s of requests got status 429.", share(limited, t.Sent))
		finding.Advice = []string{"Lift the limit for this test, or set a --rate below it."}
	}
	return finding
}

func unanswered(s *result.Segment) *result.Finding {
	t := &s.Tally
	if t.Unfinished*20 <= t.Sent {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseUnknown, Severity: result.High, Confidence: result.High,
		Summary:  share(t.Unfinished, t.Sent) + " of requests had no reply by the end of the test.",
		Evidence: []string{"they had waited up to " + result.FormatMillis(result.Millis(t.Censored.Max))},
		Advice:   []string{"Send one request, by `perflab run` with --requests 1, to see whether the server hangs or is only overloaded."},
	}
}

// FailureFix says what to do about a cause of failed requests.
func FailureFix(failure result.Failure) string {
	switch failure {
	case result.FailDNS:
		return "Check the spelling of the host, and that this machine can resolve it."
	case result.FailRefused:
		return "Start the server, or correct the port. If it was up before, see whether it crashed."
	case result.FailUnreachable:
		return "Check the address, and any firewall or VPN on the way."
	case result.FailCertificate:
		return "Trust its authority with --cacert, use a name that the certificate holds, or skip the check with --insecure."
	case result.FailHandshake:
		return "Use http:// if the port is not for TLS. If the server wants a client certificate, give --cert and --key."
	case result.FailNoHTTP2:
		return "Drop --http2, or use the https:// port: few servers take HTTP/2 without TLS."
	case result.FailProxy:
		return "Check the address and the credentials in --proxy."
	case result.FailBlocked:
		return "A person can permit the host by starting perflab with --allow HOST."
	case result.FailTimeout:
		return "Lower the load to see whether the server recovers, or raise --timeout if such waits are normal."
	case result.FailRedirects:
		return "Test the final URL, or drop --location to measure the redirect itself."
	case result.FailStatus:
		return "Read the failed samples. If that status is what you expect, say so with --expect-status."
	case result.FailCheck:
		return "Compare the failed samples with --expect-body and --expect-json."
	case result.FailExtract:
		return "Compare the failed samples with what the step extracts. --dry-run shows the whole reply."
	case result.FailBadResponse:
		return "Check that the port serves HTTP, and whether it needs https:// or --http2."
	default:
		return "Look in the server's log for crashes, restarts or a limit on connections at the time of the failed samples."
	}
}

func redirects(s *result.Segment) *result.Finding {
	t := &s.Tally
	if t.Redirects.Count*2 <= t.Succeeded {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseRedirects, Severity: result.Medium, Confidence: result.High,
		Summary:  "Most replies were redirects to " + t.Redirects.Example + ", so the application was not what was measured.",
		Evidence: []string{share(t.Redirects.Count, t.Succeeded) + " of successes were redirects"},
		Advice:   []string{"Test that URL, or follow redirects with --location. A redirect to a login page means that credentials are missing."},
	}
}

func cacheHits(s *result.Segment) *result.Finding {
	t := &s.Tally
	if t.CacheHits.Count*2 <= t.Succeeded {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseCacheHits, Severity: result.Medium, Confidence: result.High,
		Summary:  "Most replies came from a cache (" + t.CacheHits.Example + "), so the application was not what was measured.",
		Evidence: []string{share(t.CacheHits.Count, t.Succeeded) + " of successes were cache hits"},
		Advice:   []string{"Test the origin server directly, or send a --header that makes the cache pass the request on."},
	}
}
