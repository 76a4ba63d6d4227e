package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"perflab/analysis/result"
	"perflab/engine/config"
)

// link is a connection to NATS.
type link struct {
	*nats.Conn
	js jetstream.JetStream
}

// shown is the address without its credentials. A comma may part servers or stand in a password, so all before the last of them goes.
func shown(url string) string { return url[strings.LastIndex(url, "@")+1:] }

// dial notices a dead link within seconds, and then tries again for as long as it is open.
func dial(settings config.NATS, name string, more ...nats.Option) (*link, error) {
	if settings.URL == "" {
		return nil, result.Invalidf("workers need a NATS server, and none is named").
			WithFix("A person can give perflab --nats URL, set NATS_URL, or put nats: {url: URL} into their own perflab/config.yaml.")
	}
	options := append([]nats.Option{
		nats.Name(name), nats.MaxReconnects(-1), nats.ReconnectWait(pulseEvery), nats.ReconnectJitter(pulseEvery/2, pulseEvery/2), nats.Timeout(time.Second),
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(2 * time.Second), nats.IgnoreAuthErrorAbort(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default writes across the dashboard
	}, more...)
	if settings.Creds != "" {
		options = append(options, nats.UserCredentials(settings.Creds))
	}
	if settings.CACert != "" {
		options = append(options, nats.RootCAs(settings.CACert))
	}
	if settings.Cert != "" {
		options = append(options, nats.ClientCert(settings.Cert, settings.Key))
	}
	conn, err := nats.Connect(settings.URL, options...)
	if err != nil {
		return nil, refusal(settings, err)
	}
	js, _ := jetstream.New(conn) // it fails only on options
	return &link{conn, js}, nil
}

func refusal(settings config.NATS, err error) error {
	address, said := shown(settings.URL), err.Error()
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return result.Errorf(result.CodeCredentials, "NATS at %s refuses the credentials", address).WithFix("Put user:password@ or token@ into its URL, or give --nats-creds.")
	case strings.Contains(said, "certificate") || strings.Contains(said, "tls"):
		return result.Errorf(result.CodeUnreachable, "TLS with NATS at %s failed: %s", address, said).WithFix("Trust its authority with --nats-cacert. If it wants a certificate, give --nats-cert and --nats-key.")
	case strings.HasPrefix(said, "parse "): // it would quote the password
		said = "the URL is malformed; a comma or a slash in a password is written %2C or %2F"
	}
	return result.Errorf(result.CodeUnreachable, "NATS at %s cannot be reached: %s", address, said).WithFix("Start it with nats-server -js, or correct --nats.")
}

func encode[T any](message T) []byte {
	encoded, _ := json.Marshal(message) // the messages always encode
	return encoded
}

// ask sends a call, and gives the worker's refusal as an error.
func (l *link) ask(ctx context.Context, to presence, c call, patience time.Duration) (r reply, problem *result.Error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	message, err := l.RequestWithContext(ctx, callsOf(to.ID), encode(c))
	if err == nil {
		err = json.Unmarshal(message.Data, &r)
	}
	if err != nil {
		return r, result.Errorf(result.CodeUnreachable, "the worker %s does not answer: %v", to.Name, err).WithFix("Check that it runs and reaches NATS, and try again.")
	}
	if r.Error != nil {
		r.Error.Message = "the worker " + to.Name + ": " + r.Error.Message
	}
	return r, r.Error
}

// publish returns once the stream has the message, or ctx has ended. The stream drops a second one with the same id.
func (l *link) publish(ctx context.Context, subject, id string, data []byte) error {
	for {
		try, cancel := context.WithTimeout(ctx, time.Second)
		_, err := l.js.Publish(try, subject, data, jetstream.WithMsgID(id))
		if cancel(); err == nil || errors.Is(err, nats.ErrMaxPayload) || l.IsClosed() {
			return err
		}
		select {
		case <-time.After(pulseEvery / 2):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// follow hands on each message of a subject once and in order, across outages, until stop is called.
func follow[T any](ctx context.Context, l *link, subject string, take func(T)) (stop func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	consumer, err := l.js.OrderedConsumer(ctx, streamName, jetstream.OrderedConsumerConfig{FilterSubjects: []string{subject}, InactiveThreshold: time.Minute})
	if err != nil {
		return nil, err
	}
	following, err := consumer.Consume(func(m jetstream.Msg) {
		var message T
		if json.Unmarshal(m.Data(), &message) == nil {
			take(message)
		}
	}, jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return nil, err
	}
	return following.Stop, nil
}

// outbox publishes in order, and never makes its caller wait for NATS.
type outbox struct {
	queue chan [2]string
	done  chan struct{}
}

// It holds more than a worker reports before it gives up on its coordinator.
const outboxSize = 4096

func newOutbox(ctx context.Context, l *link, subject string) *outbox {
	o := &outbox{make(chan [2]string, outboxSize), make(chan struct{})}
	go func() {
		defer close(o.done)
		for m := range o.queue {
			_ = l.publish(ctx, subject, m[0], []byte(m[1])) // the other side notices the silence
		}
	}()
	return o
}

func (o *outbox) send(id string, data []byte) { o.queue <- [2]string{id, string(data)} }

// flush ends the outbox, and waits until it is empty or its context has ended.
func (o *outbox) flush() {
	close(o.queue)
	<-o.done
}
