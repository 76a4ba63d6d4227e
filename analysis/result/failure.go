package result

// Failure is the cause of a failed request. The set is small and fixed, so
// that ports and addresses in error texts never split a count.
type Failure string

// The causes of failed requests.
const (
	FailDNS         Failure = "dns"
	FailRefused     Failure = "connection_refused"
	FailUnreachable Failure = "unreachable"
	FailCertificate Failure = "tls_certificate"
	FailHandshake   Failure = "tls_handshake"
	FailNoHTTP2     Failure = "no_http2"
	FailProxy       Failure = "proxy"
	FailBlocked     Failure = "not_allowed"
	FailTimeout     Failure = "timeout"
	FailReset       Failure = "connection_reset"
	FailClosed      Failure = "connection_closed"
	FailCutShort    Failure = "incomplete_response"
	FailBadResponse Failure = "bad_response"
	FailStreamReset Failure = "stream_reset"
	FailRedirects   Failure = "bad_redirect"
	FailStatus      Failure = "unexpected_status"
	FailCheck       Failure = "check_failed"
	FailExtract     Failure = "extraction_failed"

	// These two are limits of this machine. Their requests count as not sent.
	FailDescriptors Failure = "out_of_descriptors"
	FailPorts       Failure = "out_of_ports"
)

// NoConnection reports whether f means that no usable connection was made.
func (f Failure) NoConnection() bool {
	switch f {
	case FailDNS, FailRefused, FailUnreachable, FailCertificate, FailHandshake, FailNoHTTP2, FailProxy, FailBlocked:
		return true
	default:
		return false
	}
}

// Shortage reports whether f is a limit of this machine.
func (f Failure) Shortage() bool { return f == FailDescriptors || f == FailPorts }
