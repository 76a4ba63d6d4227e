package load

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"perflab/engine/plan"
	"perflab/engine/wire"
)

// Cookie is one as a server has set it.
type Cookie struct {
	From   string      `json:"from"`
	Cookie http.Cookie `json:"cookie"`
}

// jar is one user's cookies. A user that has been given none has no jar.
type jar struct {
	rules *cookiejar.Jar
	// latest has the last of each name and place.
	latest []Cookie
	// offered is when each step's header was worked out, since the cookies last changed. scoped says that the path matters.
	offered []time.Duration
	scoped  bool
}

const mostCookies = 200

func (j *jar) all() []Cookie {
	if j == nil {
		return nil
	}
	return j.latest
}

func locationOf(m *wire.Message) string {
	path, _, _ := strings.Cut(m.Target, "?")
	return m.Origin.String() + path
}

// keepCookies takes those that the reply to m sets.
func (a *actor) keepCookies(m *wire.Message, header *wire.Header) {
	for name, value := range header.All() {
		if len(name) == len("set-cookie") && strings.EqualFold(string(name), "set-cookie") && a.source.plan.Cookies {
			if cookie, err := http.ParseSetCookie(string(value)); err == nil {
				cookie.Raw, cookie.Unparsed = "", nil
				a.keepCookie(Cookie{locationOf(m), *cookie})
			}
		}
	}
}

func (a *actor) keepCookie(c Cookie) {
	from, err := url.Parse(c.From)
	if err != nil {
		return
	}
	if a.jar == nil {
		a.jar = &jar{offered: make([]time.Duration, len(a.own))}
		a.jar.rules, _ = cookiejar.New(nil) // it never fails
	}
	j := a.jar
	j.latest = slices.DeleteFunc(j.latest, func(old Cookie) bool {
		same := old.Cookie.Name == c.Cookie.Name && old.Cookie.Path == c.Cookie.Path && old.Cookie.Domain == c.Cookie.Domain
		return same && strings.HasPrefix(old.From, from.Scheme+"://"+from.Host+"/")
	})
	if len(j.latest) == mostCookies { // as in a browser, the oldest makes room
		oldest := j.latest[0]
		place, _ := url.Parse(oldest.From)                                 // it was parsed before
		oldest.Cookie.MaxAge, j.latest = -1, slices.Delete(j.latest, 0, 1) //nolint:gosec // the server chose its attributes
		j.rules.SetCookies(place, []*http.Cookie{&oldest.Cookie})
	}
	j.rules.SetCookies(from, []*http.Cookie{&c.Cookie})
	j.latest, j.scoped = append(j.latest, c), j.scoped || c.Cookie.Path != "/"
	clear(j.offered)
}

// offer brings the Cookie header of a step's message up to date, and reports whether it may have changed.
func (j *jar) offer(index int, step *plan.Step, m *wire.Message, now time.Duration) bool {
	const expiryCheck = 250 * time.Millisecond
	if j.offered[index] != 0 && now-j.offered[index] < expiryCheck && (!step.Changes() || !j.scoped) {
		return false
	}
	j.offered[index] = now
	m.Header = m.Header[:len(step.Message.Header)]
	j.addTo(m)
	return true
}

// addTo appends a header with the cookies that belong to m.
func (j *jar) addTo(m *wire.Message) {
	var pairs []string
	if location, err := url.Parse(locationOf(m)); err == nil {
		for _, c := range j.rules.Cookies(location) {
			if c.Quoted {
				c.Value = `"` + c.Value + `"`
			}
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	if pairs != nil {
		m.Header = append(m.Header, wire.Field{Name: "Cookie", Value: strings.Join(pairs, "; ")})
	}
}
