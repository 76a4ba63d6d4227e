package importer

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// distinct is the length from which a text does not turn up by chance.
const distinct = 12

var (
	webToken = lazy(`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*`)
	anyName  = lazy(`[A-Za-z][\w-]*`)
)

// secret gives the variable for a credential: the same one for the same value.
func (d *draft) secret(value, name, holds string) string {
	// An example such as "string" is no credential, and says nothing about the other places that have it.
	if d.format == OpenAPI && len(value) < distinct {
		return d.variable(name, "the value of "+name)
	}
	if d.secrets[value] == "" {
		d.secrets[value] = d.newVariable(name, holds)
	}
	return d.secrets[value]
}

// hideCredentials goes from what is known best to what is known least, so that a variable gets the best name.
func (d *draft) hideCredentials() {
	for i, s := range d.steps {
		where := fmt.Sprintf(" in step %d", i+1)
		d.hideBasicAuth(s, where)
		s.rewrite(func(f field) string { return d.hideField(s, f, where) })
	}
	for i, s := range d.steps {
		s.texts(func(text *string) { *text = d.hideLoose(*text, fmt.Sprintf("a credential in step %d", i+1)) })
	}
	echoes := d.echoes()
	for _, s := range d.steps {
		s.texts(func(text *string) { *text = d.replaceEchoes(*text, echoes) })
	}
}

func (s *step) texts(each func(text *string)) {
	each(&s.target)
	each(&s.body)
	each(&s.basicAuth)
	for i := range s.headers {
		each(&s.headers[i].value)
	}
	for i := range s.parts {
		each(&s.parts[i].value)
	}
}

func (d *draft) hideBasicAuth(s *step, where string) {
	const keyLength = 20
	name, password, found := strings.Cut(s.basicAuth, ":")
	if !found {
		return
	}
	// Many APIs take their key as the name, with no password or an "x".
	if name != "" && !d.refers(name) && (len(password) <= 1 || len(name) >= keyLength && !strings.Contains(name, "@")) {
		name = d.secret(name, "user", "the user name"+where)
	}
	if len(password) > 1 && !d.refers(password) {
		password = d.secret(password, "password", "the password"+where)
	}
	s.basicAuth = name + ":" + password
}

func (d *draft) hideField(s *step, f field, where string) string {
	isHeader := func(name string) bool { return f.place == inHeader && strings.EqualFold(f.name, name) }
	switch {
	case !f.sensitive && (f.place == inPath || !antiForgery().MatchString(f.name)):
		return ""
	case isHeader("Cookie"):
		return d.hideCookies(f.value, where)
	case d.refers(f.value):
		return ""
	case isHeader("Authorization") && s.header(f.name).value != f.value:
		scheme := strings.TrimSpace(authScheme().FindString(s.header(f.name).value))
		if strings.EqualFold(scheme, "Basic") {
			return d.secret(f.value, "basic_auth", `what follows "Basic" in the Authorization header`+where)
		}
		return d.secret(f.value, "token", fmt.Sprintf("what follows %q in the Authorization header%s", scheme, where))
	}
	return d.secret(f.value, strings.TrimPrefix(strings.TrimPrefix(f.name, "X-"), "x-"), fmt.Sprintf("the %s %s%s", f.place, f.name, where))
}

// hideCookies makes one variable of them all, since a browser sends dozens.
func (d *draft) hideCookies(line, where string) string {
	var kept, literal, names []string
	for cookie := range strings.SplitSeq(line, ";") {
		if cookie = strings.TrimSpace(cookie); d.refers(cookie) {
			kept = append(kept, cookie)
		} else if name, _, found := strings.Cut(cookie, "="); found {
			literal, names = append(literal, cookie), append(names, name+"=…")
		} else if cookie != "" {
			literal, names = append(literal, cookie), append(names, "…")
		}
	}
	if literal != nil {
		kept = append(kept, d.secret(strings.Join(literal, "; "), "cookie", "the cookies"+where+", as "+result.Clip(strings.Join(names, "; "), 80)))
	}
	// A cookie's value may come again elsewhere, as a CSRF token does. A short one is a preference.
	for _, cookie := range literal {
		if name, value, _ := strings.Cut(cookie, "="); len(value) >= 16 || len(value) >= 8 && mask.Sensitive(name) {
			d.secret(value, name, "the cookie "+name+where)
		}
	}
	return strings.Join(kept, "; ")
}

// hideLoose finds credentials in text of any structure, such as XML or JSON within JSON, by what a Masker takes out of it.
func (d *draft) hideLoose(text, holds string) string {
	text = webToken().ReplaceAllStringFunc(text, func(token string) string { return d.secret(token, "token", holds) })
	kept := strings.Split(new(mask.Masker).Fields(text), result.Mask)
	out, rest := []string{kept[0]}, strings.TrimPrefix(text, kept[0])
	for i := 1; i < len(kept) && rest != ""; i++ {
		end := 1 + strings.Index(rest[1:], kept[i])
		if i == len(kept)-1 {
			end = len(rest) - len(kept[i])
		}
		if end <= 0 || kept[i] == "" && i < len(kept)-1 {
			return strings.Join(out, "") + rest // the text has asterisks of its own
		}
		value := rest[:end]
		if !d.refers(value) && strings.Trim(value, "*") != "" {
			name, before := "secret", kept[i-1]
			for _, word := range anyName().FindAllString(before[max(len(before)-80, 0):], -1) {
				if mask.Sensitive(word) {
					name = word
				}
			}
			value = d.secret(value, name, holds)
		}
		out, rest = append(out, value, rest[end:end+len(kept[i])]), rest[end+len(kept[i]):]
	}
	return strings.Join(out, "") + rest
}

// echoes pairs the spellings of each credential with its marker, the longest first.
func (d *draft) echoes() (all []pair) {
	const shortest, most = 4, 2000
	values := slices.SortedFunc(maps.Keys(d.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, value := range values[:min(len(values), most)] {
		if len(value) >= shortest {
			for _, spelling := range slices.Compact([]string{value, url.QueryEscape(value), url.PathEscape(value), strings.Trim(quoteJSON(value), `"`)}) {
				all = append(all, pair{spelling, d.secrets[value]})
			}
		}
	}
	return all
}

// replaceEchoes takes a short credential only as a whole word, so that a password such as "test" leaves "latest" alone.
func (d *draft) replaceEchoes(text string, echoes []pair) string {
	inWord := func(s string, i int) bool { return i >= 0 && i < len(s) && ((s[i]|0x20)-'a' < 26 || s[i]-'0' < 10) }
	for _, echo := range echoes {
		if !strings.Contains(text, echo.name) {
			continue
		}
		pieces := strings.Split(text, echo.name)
		var out strings.Builder
		out.WriteString(pieces[0])
		for i, piece := range pieces[1:] {
			// Digits may be a part of a marker.
			if (len(echo.name) < distinct || strings.Trim(echo.name, "0123456789") == "") && (inWord(pieces[i], len(pieces[i])-1) || inWord(piece, 0)) {
				out.WriteString(echo.name + piece)
			} else {
				out.WriteString(echo.value + piece)
			}
		}
		text = out.String()
	}
	return text
}

// withoutEchoes is for prose, in which a short password that is also a word would give itself away by its absence.
func (d *draft) withoutEchoes(text string) string {
	const word = 9
	for value := range d.secrets {
		if len(value) >= word {
			text = strings.ReplaceAll(text, value, result.Mask)
		}
	}
	return text
}
