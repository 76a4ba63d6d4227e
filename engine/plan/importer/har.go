package importer

import (
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"
)

// entry is one exchange of a recording.
type entry struct {
	request, response gjson.Result
	url               *url.URL
	// kind is what the browser wanted it for, such as document or image.
	kind, mediaType string
	start, end      time.Time
}

// harHeaders gives them with one value each. Firefox joins those of Set-Cookie with line breaks.
func harHeaders(message gjson.Result) (all []header) {
	for _, h := range message.Get("headers").Array() {
		for value := range strings.SplitSeq(h.Get("value").String(), "\n") {
			all = append(all, header{name: h.Get("name").String(), value: strings.TrimSpace(value)})
		}
	}
	return all
}

func valueOf(headers []header, name string) string {
	if h := (&step{headers: headers}).header(name); h != nil {
		return h.value
	}
	return ""
}

func (d *draft) entries(log gjson.Result) (all []entry) {
	log.Get("entries").ForEach(func(_, raw gjson.Result) bool {
		e := entry{request: raw.Get("request"), response: raw.Get("response")}
		var err error
		if e.url, err = url.Parse(strings.ReplaceAll(e.request.Get("url").Str, "%", "%25")); err != nil || e.url.Scheme != "http" && e.url.Scheme != "https" {
			d.notef("Left out: a request whose URL is malformed, or neither http nor https.")
			return true
		}
		e.kind, e.mediaType = cmp.Or(raw.Get("_resourceType").Str, valueOf(harHeaders(e.request), "Sec-Fetch-Dest")), strings.ToLower(e.response.Get("content.mimeType").Str)
		started := strings.Replace(raw.Get("startedDateTime").Str, " ", "T", 1)
		if e.start, err = time.Parse(time.RFC3339, started); err != nil {
			if e.start, err = time.Parse("2006-01-02T15:04:05Z0700", started); err != nil {
				d.notef("A request has no readable time, so the order of the file holds, and no pause is made before it.")
			}
		}
		e.end = e.start.Add(time.Duration(max(raw.Get("time").Float(), 0) * float64(time.Millisecond)))
		all = append(all, e)
		return true
	})
	if !slices.ContainsFunc(all, func(e entry) bool { return e.start.IsZero() }) {
		slices.SortStableFunc(all, func(a, b entry) int { return a.start.Compare(b.start) })
	}
	return all
}

var assetType = lazy(`^(image|font|audio|video)/|^text/css|javascript|ecmascript|font-|/wasm|manifest\+json`)

func (e entry) isAsset() bool {
	switch {
	case e.request.Get("method").Str != http.MethodGet:
		return false
	case among(" image font script stylesheet style media audio video manifest texttrack ", e.kind):
		return true
	case strings.Contains(e.mediaType, "json") && among(" xhr fetch empty ", e.kind):
		return path.Ext(e.url.Path) == ".map"
	}
	return assetType().MatchString(e.mediaType) ||
		among(" .css .js .mjs .map .png .jpg .jpeg .gif .svg .webp .avif .ico .woff .woff2 .ttf .otf .eot .mp4 .webm .mp3 .wasm .webmanifest ", strings.ToLower(path.Ext(e.url.Path)))
}

// site is the same for the hosts of one owner.
func (e entry) site() string {
	host := strings.ToLower(e.url.Hostname())
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host) // a name such as localhost has none
	return cmp.Or(domain, host)
}

// ownSite is that of the first page, or else of the first request that is no asset.
func ownSite(entries []entry) string {
	for _, fits := range []func(entry) bool{func(e entry) bool { return e.kind == "document" }, func(e entry) bool { return !e.isAsset() }} {
		if i := slices.IndexFunc(entries, fits); i >= 0 {
			return entries[i].site()
		}
	}
	return ""
}

func (d *draft) keeps(e entry, site string) bool {
	switch headers := harHeaders(e.request); {
	case e.isAsset():
		d.notef("Left out: a static asset.")
	case e.site() != site && !d.AllHosts:
		d.notef("Left out: a request to %s, a third party. --all-hosts keeps it.", e.url.Hostname())
	case e.kind == "preflight" || valueOf(headers, "Access-Control-Request-Method") != "":
		d.notef("Left out: a CORS preflight, which browsers cache.")
	case valueOf(headers, "Upgrade") != "" || e.kind == "eventsource":
		d.notef("Left out: a WebSocket or EventSource, which stays open.")
	case e.response.Get("status").Exists() && e.response.Get("status").Int() <= 0:
		d.notef("Left out: a request that got no reply.")
	default:
		return d.wanted(e.request.Get("url").Str)
	}
	return false
}

func (d *draft) readHAR(log gjson.Result) {
	const shortestPause, longestPause = 100 * time.Millisecond, time.Minute
	d.format = HAR
	entries := d.entries(log)
	site, flow, jar := ownSite(entries), newFlow(d), map[pair]bool{}
	var idleSince time.Time
	for _, e := range entries {
		if !d.keeps(e, site) || d.full() {
			continue
		}
		s := d.recorded(e)
		if s == nil || !d.add(s) {
			continue
		}
		if pause := e.start.Sub(idleSince); len(d.steps) > 1 && !idleSince.IsZero() && pause >= shortestPause {
			if d.steps[len(d.steps)-2].think = min(pause, longestPause).Round(shortestPause); pause > longestPause {
				d.notef("A pause is shortened to a minute.")
			}
		}
		if e.end.After(idleSince) && !e.start.IsZero() {
			idleSince = e.end
		}
		leaveToJar(s, e, jar)
		flow.link(s)
		flow.learn(s, harHeaders(e.response), replyBody(e.response.Get("content")))
	}
	hasCredentials := func(s *step) bool { return s.header("Cookie") != nil || s.header("Authorization") != nil }
	if log.Get("creator.name").Str == "WebInspector" && len(jar) == 0 && !slices.ContainsFunc(d.steps, hasCredentials) {
		d.notef("Chrome exports no cookies and no Authorization unless its settings allow a HAR with sensitive data.")
	}
}

// leaveToJar takes out the cookies that an earlier reply has set, and learns those that this one sets.
func leaveToJar(s *step, e entry, jar map[pair]bool) {
	key := func(cookie string) pair {
		name, _, _ := strings.Cut(cookie, "=")
		return pair{e.site(), strings.TrimSpace(name)}
	}
	if h := s.header("Cookie"); h != nil {
		h.value = strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(h.value, ";"), func(cookie string) bool { return jar[key(cookie)] }), ";"))
		if h.value == "" {
			s.drop("Cookie")
		}
	}
	for _, h := range harHeaders(e.response) {
		if strings.EqualFold(h.name, "Set-Cookie") {
			jar[key(h.value)] = true
		}
	}
	for _, cookie := range e.response.Get("cookies").Array() {
		jar[key(cookie.Get("name").Str)] = true
	}
}

func replyBody(content gjson.Result) string {
	text := content.Get("text").Str
	if content.Get("encoding").Str == "base64" {
		decoded, _ := base64.StdEncoding.DecodeString(text) // of a broken one, the start is searched
		return string(decoded)
	}
	return text
}

// recorded gives nil for a request whose body is not in the recording.
func (d *draft) recorded(e entry) *step {
	s := &step{method: e.request.Get("method").Str}
	d.locate(s, e.request.Get("url").Str)
	for _, h := range harHeaders(e.request) {
		switch name := strings.ToLower(h.name); {
		case strings.HasPrefix(name, ":") || among(" host connection keep-alive proxy-connection te transfer-encoding ", name):
		case name == "if-none-match" || name == "if-modified-since":
			d.notef("Left out: a header that validates the browser's cache, so that the server does all its work.")
		default:
			s.headers = append(s.headers, h)
		}
	}
	if status := int(e.response.Get("status").Int()); status >= http.StatusBadRequest && status < 600 {
		s.status = strconv.Itoa(status)
		d.notef("A request got %d when it was recorded, so its step expects that.", status)
	}
	posted := e.request.Get("postData")
	s.body = replyBody(posted)
	contentType := cmp.Or(valueOf(s.headers, "Content-Type"), posted.Get("mimeType").Str)
	if mediaType, attributes, _ := mime.ParseMediaType(contentType); mediaType == "multipart/form-data" {
		if s.parts = d.recordedParts(s.body, attributes["boundary"], posted.Get("params")); s.parts != nil {
			s.body = ""
			s.drop("Content-Type")
			return s
		}
	} else if s.body == "" {
		var fields []string
		for _, p := range posted.Get("params").Array() {
			fields = append(fields, url.QueryEscape(unescaped(p.Get("name").Str))+"="+url.QueryEscape(unescaped(p.Get("value").String())))
		}
		s.body = strings.Join(fields, "&")
	}
	if length, _ := strconv.Atoi(valueOf(s.headers, "Content-Length")); s.body == "" && length > 0 {
		d.notef("Left out: a %s request whose body is not in the recording.", s.method)
		return nil
	}
	if s.body != "" {
		s.byDefault("Content-Type", contentType)
	}
	return s
}

// recordedParts names the files of an upload. Browsers record their content seldom, and then damaged.
func (d *draft) recordedParts(body, boundary string, params gjson.Result) (parts []part) {
	add := func(name, value, filename, contentType string) {
		p := part{name: name, value: value, contentType: contentType}
		if filename != "" {
			p.value, p.file = "", path.Base(strings.ReplaceAll(filename, `\`, "/"))
			d.notef("Put the uploaded file %s beside the plan.", p.file)
		}
		parts = append(parts, p)
	}
	for reader := multipart.NewReader(strings.NewReader(body), boundary); ; {
		p, err := reader.NextRawPart()
		if err != nil {
			break
		}
		value, _ := io.ReadAll(p) // a part that is cut short is kept as far as it goes
		add(p.FormName(), string(value), p.FileName(), p.Header.Get("Content-Type"))
	}
	if parts == nil {
		for _, p := range params.Array() {
			add(p.Get("name").Str, p.Get("value").Str, p.Get("fileName").Str, p.Get("contentType").Str)
		}
	}
	return parts
}
