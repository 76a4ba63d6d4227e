package importer_test

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"perflab/engine/plan/importer"
)

// recorder writes down each request, less what docs/import.md says may differ.
type recorder struct {
	mu   sync.Mutex
	seen strings.Builder
}

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if agent := r.UserAgent(); agent == "perflab" || strings.HasPrefix(agent, "curl/") {
		r.Header.Set("User-Agent", "its own")
	}
	if strings.HasPrefix(r.Header.Get("Accept-Encoding"), "deflate, gzip") { // the rest depends on how curl was built
		r.Header.Set("Accept-Encoding", "deflate, gzip")
	}
	r.Header.Del("Expect")
	if len(body) == 0 {
		r.Header.Del("Content-Length")
	}
	_, attributes, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	boundary := attributes["boundary"]
	if boundary != "" {
		r.Header.Del("Content-Length")
	}
	line := fmt.Sprintf("%s %s %s %q %q %q\n", r.Method, r.RequestURI, r.Host, r.TransferEncoding, r.Header, body)
	if boundary != "" {
		line = strings.ReplaceAll(line, boundary, "BOUNDARY")
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.seen.WriteString(line)
	if r.URL.Path == "/moved" {
		http.Redirect(w, r, "/here", http.StatusFound)
	}
}

func (rec *recorder) take() string {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	defer rec.seen.Reset()
	return rec.seen.String()
}

// Each command is run by bash. Where there is one for cmd.exe too, it has to give the same.
var commands = []struct {
	bash, cmd string
	env       env
}{
	{bash: `curl HOST`},
	{bash: `curl -sS 'http://HOST/a/b?x=1&y=a%20b&z#top' -o /dev/null -w '%{http_code}'`},
	{bash: `curl "http://HOST//a/./b/../c/?q=a+b"`},
	{bash: `curl -XDELETE --url http://HOST/items/7`},
	{bash: `curl -X POST HOST/empty`},
	{bash: `curl -I HOST/head`},
	{bash: `curl HOST/form -d a=1 -d 'b=two words'`},
	{bash: `curl HOST/form -d ''`},
	{bash: `curl HOST/json-as-form -d '{"a": 1}'`},
	{bash: `curl -X PATCH HOST/json -H 'content-type: application/json' -d "{\"n\": 1.50, \"s\": \"a\\\\nb \$5\"}"`},
	{bash: `curl HOST/json --json '{"a":' --json '[1,2]}'`},
	{bash: `curl -X GET HOST/_search -H 'Content-Type: application/json' -d '{` + "\n\t\"size\": 0\n}\n'"},
	{bash: `curl -G HOST/search?a=1 -d b=2 --data-urlencode 'q=x&y z'`},
	{bash: `curl HOST/enc --data-urlencode 'name=Zoë & co' --data-urlencode '=a/b' --data-urlencode 'c~d'`},
	{bash: `curl HOST/raw --data-raw '@not a file'`},
	{bash: `curl HOST/file --data-binary @data.bin -H 'Content-Type: application/octet-stream'`},
	{bash: `curl HOST/file --data-binary @order.json`},
	{bash: `curl -T order.json HOST/files/`},
	{bash: `curl HOST/upload -F a=1 -F 'doc=@note.txt' -F 'raw=@data.bin;type=image/png;filename=x.png' -F 'meta={"a":1};type=application/json'`},
	{bash: `curl HOST/upload --form 'text="a;b"' --form-string 'at=@home;x' -F j=@order.json -F empty= -H 'Content-Type: multipart/form-data'`},
	{bash: "curl HOST/here -H 'Content-Type: text/plain' --data-binary @- <<'EOF'\n  one $x\n\ntwo\nEOF"},
	{bash: `curl HOST/h -A 'Agent/1.0 (X)' -e http://example.com/from -r 0-99 --compressed`},
	{bash: `curl HOST/h -H 'Accept:' -H 'User-Agent:' -H 'X-Empty;' -H 'X-Tight:yes' -H 'X-Yaml: *a: #b' -H 'X-Null: null'`},
	{bash: `curl HOST/h -H 'Host: shop.test' -H 'Content-Type:' -d x`},
	{bash: `curl HOST/chunks -H 'Transfer-Encoding: chunked' -d abc`},
	{bash: `curl -L HOST/moved`},
	{bash: `curl -g 'HOST/a?f[x]=1&g={2}'`},
	{bash: `curl 'HOST/lit/$%7Ba%7D' -H 'X-T: ${HOME} $${b} ${uuid()}' --data-raw '${PATH} ${a.b|c} $${d} ${'`},
	{bash: `curl HOST/one HOST/two -H 'X-Both: 1'`},
	{bash: "curl HOST/one -H 'X-A: 1' ;\ncurl HOST/two -H 'X-A: 1' && curl HOST/three -H 'X-A: 1'\ncurl HOST/four -H 'X-A: 1' --next HOST/five -d x | cat"},
	{bash: `curl -u 'ada:p@ss w0rd' HOST/basic`, env: env{"PASSWORD": "p@ss w0rd"}},
	{bash: `curl -usk_test_4242: HOST/basic`, env: env{"USER": "sk_test_4242"}},
	{bash: `curl http://ada:s%3Acret@HOST/basic`, env: env{"PASSWORD": "s:cret"}},
	{bash: `curl --oauth2-bearer t0ken-one 'HOST/t0ken-one/x?echo=t0ken-one'`, env: env{"TOKEN": "t0ken-one"}},
	{bash: `curl 'HOST/k?api_key=k%2B123&n=1' -H 'X-Api-Key: k+123' -H 'Authorization: Basic YTpi'`, env: env{"API_KEY": "k+123", "BASIC_AUTH": "YTpi"}},
	{bash: `curl HOST/login -d 'user=ada&password=hun%26ter2'`, env: env{"PASSWORD": "hun&ter2"}},
	{bash: `curl HOST/login --json '{"u":"ada","auth":{"pin":"q\"9876"},"otp":918273,"max_tokens":5}'`, env: env{"PIN": `q"9876`, "OTP": "918273"}},
	{bash: `curl HOST/soap -H 'Content-Type: text/xml' -d '<a><password>xml-s3cret</password></a>'`, env: env{"PASSWORD": "xml-s3cret"}},
	{bash: `curl "$BASE/v1/${ITEM}" -H "Authorization: Bearer $TOKEN" -d "cost=\$$ITEM"`, env: env{"BASE": "http://HOST", "ITEM": "i-42", "TOKEN": "from-shell"}},
	{bash: `curl "$URL" -u "$LOGIN"`, env: env{"URL": "http://HOST/whole?x=1", "LOGIN": "ada:lovelace"}},
	{ // Chrome
		bash: `curl 'http://HOST/api?f\[a\]=x%20y' \
  -H 'sec-ch-ua: "Chromium";v="156", "Not A;Brand";v="24"' \
  -H 'content-type: application/json' \
  -b 'sid=abc123; theme=dark' \
  --data-raw $'{"t":"it\'s 5%a & <b>\u0021 \\"é\\"\\n"}\n'`,
		cmd: `curl ^"http://HOST/api?f^\^[a^\^]=x^%^20y^" ^
  -H ^"sec-ch-ua: ^\^"Chromium^\^";v=^\^"156^\^", ^\^"Not A;Brand^\^";v=^\^"24^\^"^" ^
  -H ^"content-type: application/json^" ^
  -b ^"sid=abc123; theme=dark^" ^
  --data-raw ^"^{^\^"t^\^":^\^"it's 5^%^a ^& ^<b^>^! ^\^\^\^"^é^\^\^\^"^\^\n^\^"^}^

^"`,
		env: env{"COOKIE": "sid=abc123; theme=dark"},
	},
	{ // Firefox
		bash: `curl 'http://HOST/up' --compressed -X POST -H 'Content-Type: multipart/form-data; boundary=--gecko1' -H 'Connection: keep-alive' ` +
			`--data-binary $'----gecko1\r\nContent-Disposition: form-data; name="a"\r\n\r\n\x41\041\t\r\n----gecko1--\r\n'`,
	},
	{
		bash: `curl "HOST/a?x=%C3%A9&y=$WHO" -d '{"a":"C:\d"}'; curl HOST/b`,
		cmd:  "curl.exe \"HOST/a?x=%C3%A9&y=%WHO%\" ^\r\n -d \"{\"\"a\"\":\\\"C:\\d\\\"}\" &\r\ncurl HOST/b",
		env:  env{"WHO": "somebody"},
	},
}

func TestAPlanSendsWhatCurlSends(t *testing.T) {
	for _, program := range []string{"curl", "bash"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not on PATH")
		}
	}
	rec, dir := &recorder{}, t.TempDir()
	server := httptest.NewServer(rec)
	defer server.Close()
	here := strings.NewReplacer("HOST", server.Listener.Addr().String()).Replace
	for name, content := range map[string]string{"data.bin": "\x00\xff\r\n${A}", "order.json": "{\"a\": 1}\n", "note.txt": "note\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for i, c := range commands {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			rec.take()
			shell, w := exec.Command("bash", "-c", here(c.bash)), world{env{}, dir}
			shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "CURL_HOME=" + dir, "HOME=" + dir}
			for name, value := range c.env {
				w.env[name], shell.Env = here(value), append(shell.Env, name+"="+here(value))
			}
			if said, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", c.bash, err, said)
			}
			want := rec.take()
			for _, command := range []string{c.bash, c.cmd} {
				if command == "" {
					continue
				}
				imported := mustImport(t, here(command), importer.Options{})
				send(t, imported, w)
				if got := rec.take(); got != want {
					t.Errorf("%s\ncurl: %splan: %s%s", command, want, got, imported.Plan)
				}
			}
		})
	}
}

func TestCurlListsWhatItLeavesOut(t *testing.T) {
	imported := mustImport(t, "```sh\nexport KEY=hunter22\n$ curl localhost/a?n=$(rm x) \\ \n\u00a0 --proxy me:pr0xy-pass@p --digest -d '{}'\n```", importer.Options{})
	holds(t, imported.Plan, "on line 2", "option proxy", "option digest", "Content-Type of a form", "url: /a?n=${PERFLAB_VAR_OUTPUT}", "is not run")
	lacks(t, fmt.Sprint(imported), "hunter22", "pr0xy-pass")
}
