package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/wire"
)

const (
	maxURL = 64 << 10
	urlFix = "Give a URL such as http://localhost:8080/path."
)

// Location is a URL, taken apart for the wire.
type Location struct {
	Origin wire.Origin
	// Target is the path and query, escaped.
	Target string
	User   *url.Userinfo
}

// splitURL leaves the target as it was typed. net/url would refuse or respell some that curl sends.
func splitURL(raw string) (scheme, authority, target string) {
	if i := strings.Index(raw, "://"); i >= 0 && !strings.ContainsAny(raw[:i], "/?#") {
		scheme, raw = raw[:i], raw[i+len("://"):]
	}
	if i := strings.IndexAny(raw, "/?#"); i >= 0 {
		return scheme, raw[:i], raw[i:]
	}
	return scheme, raw, ""
}

// withScheme completes "host/path" and ":8080/path". A URL that starts with ${NAME} is completed once expanded.
func withScheme(raw string) string {
	raw = strings.TrimSpace(raw)
	scheme, authority, _ := splitURL(raw)
	switch {
	case scheme != "" || authority == "" || strings.HasPrefix(raw, "${") || strings.HasPrefix(raw, "://"):
		return raw
	case strings.HasPrefix(authority, ":"):
		return "http://localhost" + raw
	case strings.HasSuffix(authority, ":443"):
		return "https://" + raw
	default:
		return "http://" + raw
	}
}

func (c *compiler) location(template string) (Location, error) {
	raw, err := c.expand(template, urlEscaper(template))
	if err != nil {
		return Location{}, err
	}
	if raw != template {
		c.secrets.Typed(withScheme(raw)) // a variable may hold a whole URL, of which a server quotes one part
	}
	return parseURL(raw, c.secrets.Echoes(template))
}

// ParseURL reads a URL as curl would.
func ParseURL(raw string) (Location, error) { return parseURL(raw, withScheme(raw)) }

// parseURL quotes shown in its errors. A credential in raw could not be masked once it is clipped or escaped.
func parseURL(raw, shown string) (Location, error) {
	raw = withScheme(raw)
	scheme, authority, target := splitURL(raw)
	bad := func(reason string) (Location, error) {
		shown = mask.Name(shown)
		if at := strings.LastIndex(shown, "@"); at >= 0 {
			shown = result.Mask + shown[at:] // a password with a slash in it is beyond the masker
		}
		return Location{}, result.Invalidf("the URL %q %s", result.Clip(shown, 200), reason).WithFix(urlFix)
	}
	scheme = strings.ToLower(scheme)
	switch {
	case raw == "":
		return Location{}, result.Invalidf("no URL was given").WithFix(urlFix)
	case len(raw) > maxURL:
		return Location{}, result.Invalidf("the URL is longer than 64 KiB").WithFix("Send long data with --body.")
	case strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return bad("holds a control character")
	case authority == "":
		return bad("has no host")
	case scheme != "http" && scheme != "https":
		return bad("does not start with http:// or https://")
	}
	parsed, err := url.Parse(scheme + "://" + authority)
	if err != nil {
		return bad("has a malformed host or port")
	}
	origin := wire.Origin{TLS: scheme == "https"}
	if origin.Host, err = normalHost(parsed.Hostname()); err != nil || origin.Host == "" {
		return bad("has a malformed host")
	}
	if origin.Host == "http" || origin.Host == "https" {
		return bad("has a mistyped scheme")
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPorts[scheme]), 10, 16)
	if err != nil || port == 0 {
		return bad("has a port outside 1 to 65535")
	}
	origin.Port = uint16(port)
	return Location{Origin: origin, Target: escapeTarget(target), User: parsed.User}, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

func normalHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		if strings.ContainsFunc(addr.Zone(), func(r rune) bool { return r > 'z' || r < '-' || strings.ContainsRune("/:;<=>?@[\\]^`", r) }) {
			return "", fmt.Errorf("%q is not a network interface", addr.Zone())
		}
		return addr.String(), nil
	}
	if !utf8.ValidString(host) {
		return "", fmt.Errorf("%q is not UTF-8", host) // it would be encoded as some other name
	}
	// The strict profile would refuse the underscores that container names have.
	host, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	// The mapping turns full-width punctuation into the plain kind, so this check comes after it.
	if strings.ContainsAny(host, " !\"#$%&'()*+,/:;<=>?@[\\]^`{|}~") {
		return "", fmt.Errorf("%q is not a host name", host)
	}
	return host, err
}

// escapeTarget escapes only what cannot stand in a request line, and drops the fragment and dot segments.
func escapeTarget(target string) string {
	target, _, _ = strings.Cut(target, "#")
	path, query, hasQuery := strings.Cut(target, "?")
	if target = withoutDots(path); hasQuery {
		target += "?" + query
	}
	var out strings.Builder
	for _, c := range []byte(target) {
		if c <= ' ' || c >= 0x7f {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// withoutDots follows RFC 3986, section 5.2.4. Unlike path.Clean it keeps empty segments.
func withoutDots(path string) string {
	var kept []string
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}
