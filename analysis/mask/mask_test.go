package mask_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"perflab/analysis/mask"
)

func TestSensitive(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "Authorization Proxy-Authorization X-API-Key apiKey APIKEY access_token accessToken client_secret password Cookie Set-Cookie JSESSIONID user[password] X-Amz-Signature",
		false: "Accept Content-Type author keyword monkey max_tokens passenger design id",
	} {
		for name := range strings.FieldsSeq(names) {
			if mask.Sensitive(name) != want {
				t.Errorf("Sensitive(%q) is not %v", name, want)
			}
		}
	}
}

func TestFields(t *testing.T) {
	for text, want := range map[string]string{
		"http://ann:hunter22@host/a?b=1":              "http://***@host/a?b=1",
		"http://host/?a=1&api_key=hunter22&b=2#top":   "http://host/?a=1&api_key=***&b=2#top",
		"http://host/?next=/in?token=hunter22":        "http://host/?next=/in?token=***",
		"name=ann&password=hun?te'r;22&b=2":           "name=ann&password=***&b=2",
		`{"name":"ann","password": "hun\"ter22"}`:     `{"name":"ann","password": "***"}`,
		`{"otp":123456,"n":7}`:                        `{"otp":***,"n":7}`,
		`{"secrets":["hunter22","b"]}`:                `{"secrets":[***]}`,
		`{"inner":"{\"token\":\"hunter22\"}"}`:        `{"inner":"{\"token\":\"***\"}"}`,
		`{'token': 'hunter22'}`:                       `{'token': '***'}`,
		`mutation { login(password: "hunter22") }`:    `mutation { login(password: "***") }`,
		`<a:Password type="x">hunter22</a:Password>`:  `<a:Password type="x">***</a:Password>`,
		"name: ann\r\npassword: hunter 22\r\nn: 7":    "name: ann\r\npassword: ***\r\nn: 7",
		"name=\"token\"\r\n\r\nhunter22\r\n--x":       "name=\"token\"\r\n\r\n***\r\n--x",
		`{"token":"${T}","auth":"Bearer ${T}"}`:       `{"token":"${T}","auth":"Bearer ${T}"}`,
		"http://ann:${PW}@host/?token=${T}&author=me": "http://ann:${PW}@host/?token=${T}&author=me",
		`{"token":"hunter22${T}"}`:                    `{"token":"***"}`,
	} {
		if got := new(mask.Masker).Fields(text); got != want {
			t.Errorf("Fields(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEchoesInEverySpelling(t *testing.T) {
	var m mask.Masker
	m.Learn(`Pa ss/"é&`)
	for _, echo := range []string{
		`Pa ss/"é&`, `pa ss/"é&`, `Pa+ss%2F%22%C3%A9%26`, `Pa%20ss%2F%22%C3%A9%26`, `Pa%20ss/%22%C3%A9&`,
		`Pa ss/\"é\u0026`, `Pa ss/\"é&`, `Pa ss\/\"\u00e9&`, `Pa ss/&#34;é&amp;`,
	} {
		if got := m.Echoes("<" + echo + ">"); got != "<***>" {
			t.Errorf("%s became %s", echo, got)
		}
	}
}

func TestPartsOfAValueAreLearnt(t *testing.T) {
	for _, value := range []string{
		"Bearer hunter22", "a=1; sid=hunter22; b=2", `Token token="hunter22", v=2`, "ann lee:hunter22", `"other","hunter22"`, `hunter\u00322`, "hunter%322",
	} {
		var m mask.Masker
		if stored, echo := m.Value(value), m.Echoes("bad hunter22!"); stored != "***" || echo != "bad ***!" {
			t.Errorf("%s is stored as %q and echoed as %q", value, stored, echo)
		}
	}
}

func TestWhatIsNoSecretStaysReadable(t *testing.T) {
	var m mask.Masker
	m.Learn("1")
	m.Value("a=hunter22; b=${OTHER}")
	if text := "1 of ${OTHER}"; m.Text(text) != text {
		t.Errorf("got %q", m.Text(text))
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	var m mask.Masker
	m.Learn("abcdefgh")
	m.Learn("efghijk")
	if got := m.Echoes("<abcdefghijk> <efghijk>"); got != "<***> <***>" {
		t.Errorf("got %q", got)
	}
}

func TestStartMasksASecretThatIsCutOff(t *testing.T) {
	const secret = "head-middle-tail"
	var m mask.Masker
	m.Learn(secret)
	m.Learn("middle")
	for n := 4; n <= len(secret); n++ {
		if got := m.Start("saw " + secret[:n]); got != "saw ***" {
			t.Errorf("cut at %d: %q", n, got)
		}
	}
}

func TestManyFieldsDoNotCrowdOutACredential(t *testing.T) {
	var body strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&body, "token=filler%d&", i)
	}
	var m mask.Masker
	if strings.Contains(m.Fields(body.String()), "filler") {
		t.Error("a field is left unmasked")
	}
	m.Value("Bearer hunter22")
	if got := m.Echoes("hunter22"); got != "***" {
		t.Errorf("got %q", got)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("hunter22", `{"token":"a\"b","x":[`, "&key=1")
	f.Add(`p&ss "é"/+`, "http://a:b@c", "<secret>x")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		var m mask.Masker
		m.Fields(before + after)
		m.Learn(secret)
		if len(secret) < 4 || strings.Contains(secret, "*") {
			return
		}
		quoted, _ := json.Marshal(secret)
		for _, echo := range []string{secret, url.QueryEscape(secret), html.EscapeString(secret), string(quoted[1 : len(quoted)-1])} {
			for _, masked := range []func(string) string{m.Echoes, m.Text, m.Start} {
				if got := masked(before + echo + after); strings.Contains(got, echo) {
					t.Fatalf("%q is still in %q", echo, got)
				}
			}
		}
	})
}

func TestAnObjectWithASensitiveNameIsMaskedThroughout(t *testing.T) {
	const given = `{"a":{"token":{"value":"hunter2","next":{"id":"b}x"}},"city":"Oslo"}}`
	if got := new(mask.Masker).Fields(given); got != `{"a":{"token":{"value":"***","next":{"id":"***"}},"city":"Oslo"}}` {
		t.Errorf("got %s", got)
	}
}

func TestPluralsAndNestedQueriesAreMasked(t *testing.T) {
	for given, want := range map[string]string{
		`{"api_keys":["hunter2"],"passwords":"hunter3","max_tokens":50}`: `{"api_keys":[***],"passwords":"***","max_tokens":50}`,
		`/login?next=%2Fa%3Ftoken%3Dhunter%2B2%26page%3D1`:               `/login?next=%2Fa%3Ftoken%3D***%26page%3D1`,
	} {
		if got := new(mask.Masker).Fields(given); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProse(t *testing.T) {
	const secret = "s3cr3tV4lue"
	for _, form := range []string{
		"login with password: %s failed", "password=%s&user=a", "sent Authorization: Bearer %s to b", "using token %s now", `{"apiKey":"%s"}`,
		"postgres://app:%s@db/shop", "app:%s@tcp(db:3306)/shop", "Server=db;User Id=sa;Password=%s;", "ALTER USER a PASSWORD '%s'",
		"headers: map[Cookie:[sid=%s]]", "got eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.%s", "密码：%s",
	} {
		if got := mask.Prose(strings.Replace(form, "%s", secret, 1)); strings.Contains(got, secret) {
			t.Errorf("got %s", got)
		}
	}
	for _, text := range []string{`password authentication failed for user "app"`, "the token bucket is empty", "basic checks passed"} {
		if got := mask.Prose(text); got != text {
			t.Errorf("got %s", got)
		}
	}
}
