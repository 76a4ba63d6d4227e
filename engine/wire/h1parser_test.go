package wire

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"perflab/analysis/result"
)

// reading is all that the parser makes of a response.
type reading struct {
	status   int
	body     string
	size     int64
	reusable bool
	failure  result.Failure
}

func parserRequest(method string, keep int) *Request {
	return NewClient(Options{}, Network{}).Prepare(Message{Method: method, Target: "/", Keep: keep})
}

func parse(req *Request, src io.Reader) (reading, *Exchange) {
	var p parser
	x := new(Exchange)
	p.attach(src)
	reusable, err := p.readResponse(req, x)
	if err != nil {
		return reading{failure: classify(err, x.FirstByte != 0)}, x
	}
	return reading{status: x.Status, body: string(x.Body), size: x.BodySize, reusable: reusable}, x
}

const chunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

var (
	hello     = reading{status: 200, body: "hello", size: 5, reusable: true}
	lastHello = reading{status: 200, body: "hello", size: 5}
	malformed = reading{failure: result.FailBadResponse}
	cutShort  = reading{failure: result.FailCutShort}
)

var responses = map[string]reading{
	"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello":                                                            hello,
	"HTTP/1.1 200\ncontent-LENGTH:\t5 \n\nhello":                                                                   hello,
	"\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\nContent-Length: 5\r\nContent-Length: 5\r\n\r\nhello":                     hello,
	"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 X\r\nContent-Length: 9\r\n\r\n" + chunkedHead + "5\r\nhello\r\n0\r\n\r\n": hello,
	chunkedHead + "2;a=b\r\nhe\r\n003 \r\nllo\r\n0\r\nA: b\r\n\r\n":                                                hello,
	"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n5\nhello\n0\n\n":              hello,
	"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 5\r\n\r\nhello":                                  hello,
	"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello":                                                            lastHello,
	"HTTP/1.1 200 OK\r\nConnection: TE, Close\r\nContent-Length: 5\r\n\r\nhello":                                   lastHello,
	"HTTP/1.1 200 OK\r\n\r\nhello":                                                                                 lastHello,
	"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\nhello":                                 lastHello,
	"HTTP/1.1 304 Same\r\nContent-Length: 5\r\n\r\n":                                                               {status: 304, reusable: true},
	"HTTP/1.1 101 Switching\r\n\r\n":                                                                               {status: 101},
	"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello":                                                            cutShort,
	"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n":                                                                     cutShort,
	chunkedHead + "5\r\nhello\r\n0\r\n":                                                                            cutShort,
	chunkedHead + "4\r\nhello\r\n0\r\n\r\n":                                                                        malformed,
	chunkedHead + "10000000000000005\r\nhello\r\n0\r\n\r\n":                                                        malformed,
	"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n":                                                                malformed,
	"HTTP/1.1 200 OK\r\nContent-Length: 18446744073709551621\r\n\r\nhello":                                         malformed,
	"HTTP/1.1 200 OK\r\nno colon\r\n\r\n":                                                                          malformed,
	"HTTP/1.1 2000 OK\r\n\r\n":                                                                                     malformed,
	"HTTP/1.1 099 OK\r\n\r\n":                                                                                      malformed,
	"+PONG":                                                                                                        malformed,
	"":                                                                                                             {failure: result.FailClosed},
}

func TestResponsesReadTheSameHoweverTheyAreSplit(t *testing.T) {
	for text, want := range responses {
		// A request that has met the response before recalls its head, and a new one parses it.
		experienced := parserRequest("GET", 100)
		parse(experienced, strings.NewReader(text))
		for at := range len(text) + 1 {
			for _, req := range []*Request{parserRequest("GET", 100), experienced} {
				if got, _ := parse(req, io.MultiReader(strings.NewReader(text[:at]), strings.NewReader(text[at:]))); got != want {
					t.Fatalf("%q split at %d reads %+v, want %+v", text, at, got, want)
				}
			}
		}
		if got, _ := parse(experienced, iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))); got != want {
			t.Errorf("%q byte by byte reads %+v, want %+v", text, got, want)
		}
	}
}

func TestLaneHandsAnyPartOfAResponseOver(t *testing.T) {
	for text, want := range responses {
		for at := 1; at <= len(text); at++ {
			var p parser
			var x Exchange
			p.attach(strings.NewReader(text[at:]))
			req, got := parserRequest("GET", 100), reading{reusable: true}
			var err error
			if !p.tryResponse(req, &x, copy(p.buf, text[:at])) {
				got.reusable, err = p.readResponse(req, &x)
			}
			if got.status, got.body, got.size = x.Status, string(x.Body), x.BodySize; err != nil {
				got = reading{failure: classify(err, true)}
			}
			if got != want || err == nil && x.BytesIn != int64(len(text)) {
				t.Fatalf("%q split at %d reads %+v in %d bytes, want %+v", text, at, got, x.BytesIn, want)
			}
		}
	}
}

func TestBytesPastTheResponseEndTheConnection(t *testing.T) {
	if got, _ := parse(parserRequest("GET", 100), strings.NewReader("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello, world")); got != lastHello {
		t.Errorf("got %+v, want %+v", got, lastHello)
	}
}

func TestLongBodiesAreKeptUpToTheLimit(t *testing.T) {
	body := strings.Repeat("0123456", 30_000)
	for _, keep := range []int{0, 512, ownBody + 1, 5000, 100_000, 1 << 20} {
		for _, text := range []string{"HTTP/1.1 200 OK\r\nContent-Length: 210000\r\n\r\n" + body, chunkedHead + "33450\r\n" + body + "\r\n0\r\n\r\n"} {
			got, x := parse(parserRequest("GET", keep), strings.NewReader(text))
			if got != (reading{status: 200, body: body[:min(keep, len(body))], size: 210_000, reusable: true}) {
				t.Errorf("with a limit of %d it kept %d of %d bytes: %v", keep, len(got.body), got.size, got.failure)
			}
			x.Release() // so that the next round meets a used buffer
		}
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[e.at%len(e.text)]
		e.at++
	}
	return len(p), nil
}

func TestEndlessHeadsAreCutOff(t *testing.T) {
	for _, c := range [][2]string{
		{"", "\r\n"}, {"", "HTTP/1.1 100 Go\r\n\r\n"}, {"HTTP/1.1 200 ", "K"}, {"HTTP/1.1 200 OK\r\n", "A: b\r\n"},
		{chunkedHead + "1;", "x"}, {chunkedHead + "0\r\n", "A: b\r\n"},
	} {
		tooFar := iotest.ErrReader(errors.New("the parser read on"))
		src := io.MultiReader(strings.NewReader(c[0]), io.LimitReader(&endless{text: c[1]}, 3*maxHead), tooFar)
		if got, _ := parse(parserRequest("GET", 0), src); got != malformed {
			t.Errorf("%q and then %q for ever reads %+v", c[0], c[1], got)
		}
	}
}

func TestReportedHeadersAreNotedEveryTime(t *testing.T) {
	const text = "HTTP/1.1 200 OK\r\nLOCATION: /a\r\nContent-Encoding: gzip\r\ncontent-encoding: br\r\nX-Request-ID: 7\r\n" +
		"Server-Timing: a\r\nX-Cache: RefreshHit from edge\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nServer-Timing: b\r\n\r\n"
	req := parserRequest("GET", 0)
	for range 2 {
		_, x := parse(req, strings.NewReader(text))
		h := x.Header
		got := [...]string{string(h.Location), string(h.Encoding), string(h.TraceID), string(h.ServerTiming), string(h.CacheHit)}
		if want := [...]string{"/a", "gzip,br", "7", "a,b", "X-Cache: RefreshHit from edge"}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
