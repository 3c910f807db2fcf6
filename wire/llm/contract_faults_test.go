package llm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func refusesCutCalls(t *testing.T, offer fakemodel.Offer) {
	cut := fakemodel.Response{Reasoning: "hm", Finish: "length", Calls: []fakemodel.Call{{Name: "read"}, {Name: "write", Arguments: `{"path":"a","content":"hel`}}}
	r := newRig(t, offer, cut, fakemodel.Text("ok"))
	reply, err := ask(t, r.model(), hello)
	if offer.API == "gemini" { // it sends whole calls or none
		_ = wantFailure(t, err, true, "malformed_function_call")
		return
	}
	if calls := reply.Message.Calls; err != nil || !reply.Truncated || calls[0].Problem != "" || !strings.Contains(calls[1].Problem, "output limit") {
		t.Fatalf("got %+v, %v", reply, err)
	}
	mustAsk(t, r.model(), continued(reply.Message)...)
	r.last()
}

func classifiesFailures(t *testing.T, offer fakemodel.Offer) {
	inStream := func(code int) fakemodel.Response {
		return fakemodel.Response{Text: "half", Error: &fakemodel.Error{Code: code, Message: "its words"}}
	}
	for _, c := range []struct {
		response  fakemodel.Response
		transient bool
		kind      llm.ErrorKind
		words     string
	}{
		{fakemodel.Failure(400, "its words"), false, "", "its words"},
		{fakemodel.Failure(503, "its words"), true, "", "its words"},
		{fakemodel.Response{Status: 429, RetryAfter: "7"}, true, "", "Too Many"},
		{fakemodel.Failure(402, "pay"), false, llm.QuotaExhausted, "pay"},
		{fakemodel.Failure(400, "prompt is too long: 213462 tokens > 200000 maximum"), false, llm.ContextOverflow, "213462"},
		{inStream(503), true, "", "its words"},
		{inStream(400), false, "", "its words"},
		{fakemodel.Response{Text: "half", Finish: "content_filter"}, false, "", "content filter"},
		{fakemodel.Response{Reasoning: "hm", Finish: "length"}, false, llm.OutputLimit, "output limit"},
	} {
		r := newRig(t, offer, c.response)
		reply, err := ask(t, r.model(), hello)
		failure := wantFailure(t, err, c.transient, c.words)
		if failure.Kind != c.kind || r.server.Count() != 1 || failure.RetryAfter.Seconds() != map[string]float64{"7": 7}[c.response.RetryAfter] {
			t.Errorf("got %#v after %d requests", failure, r.server.Count())
		}
		if c.response.Finish != "" && reply.Usage.Output != 5 {
			t.Errorf("%v lost its usage: %+v", err, reply.Usage)
		}
	}
}

func readsAnyFraming(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, thoughtful)
	recording := r.record()
	want := mustAsk(t, r.model(), hello)
	plain := recording.body.String()
	variants := []string{plain}
	if offer.Type != "bedrock" { // whose frames are binary
		variants = append(variants, strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"),
			strings.ReplaceAll(plain, "data: ", "data:"), strings.ReplaceAll(plain, "\n\n", "\n\n: ping\n\n"), strings.TrimSpace(plain))
	}
	for _, body := range variants {
		recording.replay(body)
		if got := mustAsk(t, r.model(), hello); describe(got) != describe(want) {
			t.Errorf("%q gave\n%s, want\n%s", body, describe(got), describe(want))
		}
	}
}

func failsWhenCut(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, thoughtful)
	recording := r.record()
	want, model := mustAsk(t, r.model(), hello), r.model()
	whole := recording.body.String()
	for length := 0; length < len(whole); length += 23 {
		recording.replay(whole[:length])
		got, err := ask(t, model, hello)
		// Once the provider has said that the answer is complete, only the usage can be lost.
		if got.Usage = want.Usage; err == nil && describe(got) != describe(want) {
			t.Fatalf("cut after %q, it gave %s", whole[:length], describe(got))
		} else if err != nil {
			_ = wantFailure(t, err, true, "")
		}
	}
}

// survivesScrambling drops, repeats and swaps events. Whatever reply comes of that must be fit to send again.
func survivesScrambling(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, thoughtful)
	recording, model := r.record(), r.model()
	mustAsk(t, model, hello)
	events, random := strings.SplitAfter(recording.body.String(), "\n\n"), rand.New(rand.NewPCG(5, 6))
	for range 30 {
		scrambled := slices.Clone(events)
		for range 1 + random.IntN(3) {
			i, j := random.IntN(len(events)), random.IntN(len(events))
			scrambled[i], scrambled[j] = scrambled[j], []string{"", scrambled[i], scrambled[j]}[random.IntN(3)]
		}
		recording.replay(strings.Join(scrambled, ""))
		reply, err := ask(t, model, hello)
		if err != nil {
			continue
		}
		_, _ = ask(t, model, continued(stored(t, reply.Message))...)
		if !json.Valid(recording.sent) || slices.ContainsFunc(reply.Message.Calls, func(c llm.Call) bool { return !json.Valid([]byte(c.Arguments)) }) {
			t.Fatalf("%q gave %+v, which went back as %s", scrambled, reply.Message, recording.sent)
		}
	}
}

func endsStalls(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, fakemodel.Response{Text: "half", Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	model := r.model()
	if _, err := model.Stream(ctx, llm.Request{History: [][]byte{model.Append(nil, hello)}}, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r.config.IdleTimeout = 30 * time.Millisecond
	_, err := ask(t, r.model(), hello)
	_ = wantFailure(t, err, true, "produced nothing for 30ms")
}

func hidesTheKey(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, fakemodel.Text("ok"))
	r.config.APIKey = strings.NewReplacer("sk-fake-key", "sk-hidden", "fake-aws-secret", "aws-hidden", "fake-session-token", "token-hidden").Replace(r.config.APIKey)
	if offer.Type == "vertex" || offer.Subscription { // the issuer's tokens are worth nothing to a server that does not know it
		stranger := serve(t, fakemodel.Sequence(fakemodel.Text("ok")))
		r.config.Gateways = configThrough(append(r.server.Gateways(), stranger.Gateways()...), "", offer).Gateways
	}
	_, err := ask(t, r.model(), hello)
	failure := wantFailure(t, err, false, "[key]")
	if all := fmt.Sprintf("%#v", *failure); failure.Kind != llm.Unauthorized || strings.Contains(all, "hidden") || strings.Contains(all, "e30.") {
		t.Errorf("got %s", all)
	}
}

// recording keeps the last answer of a fake, and can then give another body in its place, a byte at a time.
type recording struct {
	next      http.RoundTripper
	header    http.Header
	body      bytes.Buffer
	replaying bool
	sent      []byte
}

func (r *rig) record() *recording {
	kept := &recording{next: r.config.HTTP.Transport}
	r.config.HTTP.Transport = kept
	return kept
}

func (r *recording) replay(body string) { r.body, r.replaying = *bytes.NewBufferString(body), true }

func (r *recording) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.replaying {
		r.sent, _ = io.ReadAll(request.Body) // from memory
		return &http.Response{StatusCode: http.StatusOK, Header: r.header, Body: io.NopCloser(iotest.OneByteReader(&r.body))}, nil
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	r.body.Reset()
	_, err = r.body.ReadFrom(response.Body)
	err = errors.Join(err, response.Body.Close())
	r.header, response.Body = response.Header, io.NopCloser(bytes.NewReader(r.body.Bytes()))
	return response, err
}

// describe leaves out what differs between two readings of one answer: the time, and the ids that we make up.
func describe(reply llm.Reply) string {
	reply.FirstToken, reply.Message.Calls = 0, append([]llm.Call(nil), reply.Message.Calls...)
	for i := range reply.Message.Calls {
		reply.Message.Calls[i].ID = ""
	}
	encoded, _ := json.Marshal(reply)
	return string(encoded)
}
