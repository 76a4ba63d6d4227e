package wire

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

// readByNetHTTP is the reference: the final response, as net/http's client would take it.
func readByNetHTTP(method, text string) (reading, error) {
	src := bufio.NewReaderSize(strings.NewReader(text), max(len(text), readBuffer))
	for {
		reply, err := http.ReadResponse(src, &http.Request{Method: method})
		if err != nil {
			return reading{}, err
		}
		body, err := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		if reply.StatusCode/100 != 1 || reply.StatusCode == http.StatusSwitchingProtocols || err != nil {
			reusable := !reply.Close && src.Buffered() == 0 && reply.StatusCode != http.StatusSwitchingProtocols
			return reading{status: reply.StatusCode, body: string(body), size: int64(len(body)), reusable: reusable}, err
		}
	}
}

// A difference from net/http is tolerated if the input matches and, for a leniency, so does net/http's complaint, which the body follows.
type difference struct {
	name             string
	input, complaint string
}

func matches(pattern, text string) bool {
	if compiled[pattern] == nil {
		compiled[pattern] = regexp.MustCompile(pattern)
	}
	return compiled[pattern].MatchString(text)
}

var compiled = map[string]*regexp.Regexp{}

// leniencies are responses that net/http refuses and the parser takes. A proxy
// must refuse them, lest two readers disagree. A load tester forwards nothing,
// and should count as an answer what curl and browsers show as one.
var leniencies = []difference{
	// Servers that miscount a body leave its line end behind.
	{"blank lines before the status line", `(^|\n\r?\n)[\r\n]`, `malformed HTTP|unexpected EOF`},
	// RFC 9112, section 2.2 allows it in heads, and servers that write it there do so in chunks too.
	{"a bare LF in the chunked framing", `[^\r]\n`, `bare LF|malformed chunked|trailer|unexpected EOF`},
	// This follows from the one above. It reads like a CRLF after a chunk that is one byte short.
	{"a bare LF after a chunk that ends in CR", `\r\n`, `(?s)^malformed chunked encoding in .*\r`},
	// Only three headers decide the framing. Checking the rest would cost a pass over every byte.
	{"headers and trailers are not validated", ``, `malformed MIME header|bad trailer key`},
	// net/textproto quotes a first header line that is indented, and says this if it is too long to quote.
	{"a fold before any header is skipped", `\n[ \t]`, `message too large`},
	{"chunk extensions are not validated or rationed", ``, `invalid CR in chunked line|too much non-data|header line too long`},
	{"a chunk size may be padded with blanks or zeros", `[ \t][0-9a-fA-F]|[0-9a-fA-F][ \t]+;|0[0-9a-fA-F]{15}`, `chunk length`},
	// RFC 9112, section 6.3 says how to frame any list of codings.
	{"transfer codings other than a lone chunked", ``, `unsupported transfer encoding|too many transfer encodings`},
	{"lengths agree by value, as 5 and 05 do", `(?i)content-length:[ \t]*0`, `multiple Content-Length`},
	{"tabs may precede the status code", `HTTP/1\.\d +\t`, `malformed HTTP status code`},
}

// strictnesses are responses that net/http takes and the parser refuses.
var strictnesses = []difference{
	// The first seven bytes tell HTTP from another protocol.
	{name: "a version other than 1.x", input: `HTTP/[^1]`},
	// net/http takes 000, +12 and -00. Results count statuses from 100 to 999.
	{name: "a status below 100, or with a sign", input: `HTTP/1\.\d +[-+0]`},
	// Eighteen digits cannot overflow, and hold an exabyte.
	{name: "a length of more than 18 digits", input: `(?i)content-length:[ \t]*\d{19}`},
}

// divergences may be read differently in any way.
var divergences = []difference{
	// RFC 9112, section 5.2 forbids sending folds. The parser skips them, which matters only in these three.
	{name: "a folded framing header", input: `(?i)\n(content-length|transfer-encoding|connection):[^\n]*\n[ \t]`},
	// net/http ignores the header there, and would count the chunks' framing as body.
	{name: "Transfer-Encoding is honoured under HTTP/1.0", input: `(?is)HTTP/1\.0.*\ntransfer-encoding:`},
}

// reuses are differences only in whether the connection serves again.
var reuses = []difference{
	// Splitting the list would cost more than the rare connection that is closed too early or tried once too often.
	{name: "Connection is searched for words, not split", input: `(?i)\nconnection:[^\n]*([^\s,:](close|keep-alive)|(close|keep-alive)[^\r\n,]|[^,\n]+[^\s,][ \t:]+(close|keep-alive)|\r[^\n])`},
}

func tolerated(differences []difference, text, complaint string) bool {
	for _, d := range differences {
		if matches(d.input, text) && matches(d.complaint, complaint) {
			return true
		}
	}
	return false
}

func FuzzParserAgainstNetHTTP(f *testing.F) {
	for text := range responses {
		f.Add(text, false)
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, head bool) {
		if len(text) > readBuffer {
			return // whether bytes follow the response is known only within one read
		}
		method := map[bool]string{false: "GET", true: "HEAD"}[head]
		req := parserRequest(method, len(text))
		got, _ := parse(req, strings.NewReader(text))
		if recalled, _ := parse(req, strings.NewReader(text)); recalled != got {
			t.Fatalf("it reads %+v, and %+v the second time", got, recalled)
		}
		slowly, _ := parse(parserRequest(method, len(text)), iotest.OneByteReader(strings.NewReader(text)))
		if slowly.reusable = got.reusable; slowly != got {
			t.Fatalf("it reads %+v, and %+v byte by byte", got, slowly)
		}

		want, err := readByNetHTTP(method, text)
		sameButForReuse := got.status == want.status && got.body == want.body && got.size == want.size
		switch {
		case err != nil && got.failure != "", err == nil && got == want, tolerated(divergences, text, ""):
		case err != nil && tolerated(leniencies, text, err.Error()+" in "+got.body):
		case err == nil && got.failure != "" && tolerated(strictnesses, text, ""):
		case err == nil && sameButForReuse && tolerated(reuses, text, ""):
		default:
			t.Fatalf("%s %q reads %+v, and by net/http %+v with error %v", method, text, got, want, err)
		}
	})
}
