package envelope_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var (
	owner  = principal.GenerateKey()
	device = principal.GenerateKey()
	now    = time.UnixMilli(1_800_000_000_000)
)

func seal(t testing.TB, key principal.Key, request any, opts ...envelope.Option) []byte {
	t.Helper()
	body, err := envelope.Seal(key, request, append([]envelope.Option{envelope.WithTime(now)}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func open(t testing.TB, body []byte) *envelope.Envelope {
	t.Helper()
	e, err := envelope.Open(body, now)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func issue(t testing.TB, issuer, delegate principal.Key) *envelope.Capability {
	t.Helper()
	c, err := envelope.IssueCapability(issuer, envelope.Grant{Delegate: delegate.Principal(), Role: envelope.RoleAgent})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// with replaces one entry of an encoded map, or removes it given an empty Raw.
func with(t testing.TB, data []byte, key string, value any) []byte {
	t.Helper()
	var entries map[string]any
	if err := dagcbor.Unmarshal(data, &entries); err != nil {
		t.Fatal(err)
	}
	entries[key] = value
	data, err := dagcbor.Marshal(entries)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSealedRequestOpens(t *testing.T) {
	sent := api.WriteAgentMemoryFile{AgentID: "a", Path: "\ufeffnotes/é.md", Content: api.Content("line\r\n")}
	e := open(t, seal(t, owner, &sent))
	if e.Name != "WriteAgentMemoryFile" || e.Timestamp != now.UnixMilli() || e.Protocol != api.Protocol ||
		e.Signer != owner.Principal() || e.Account != owner.Principal() {
		t.Errorf("got %+v", e)
	}
	var got api.WriteAgentMemoryFile
	if err := api.Decode(e.Action, &got); err != nil || got.Path != sent.Path || !bytes.Equal(got.Content, sent.Content) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, version := range []int{1, 2, 9} {
		if e := open(t, seal(t, owner, sent, envelope.WithProtocol(version))); e.Protocol != version {
			t.Errorf("protocol %d reads as %d", version, e.Protocol)
		}
	}
}

func TestEqualActionsGetDistinctSignatures(t *testing.T) {
	first, second := open(t, seal(t, owner, api.ListAgents{})), open(t, seal(t, owner, api.ListAgents{}))
	if !bytes.Equal(first.Action, second.Action) || bytes.Equal(first.Signature, second.Signature) {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestSignRefusesWhatItCannotSign(t *testing.T) {
	if _, err := envelope.Sign(owner, "Any", []int{1}); err == nil {
		t.Error("a list was accepted as fields")
	}
	if _, err := envelope.Sign(principal.Key{}, "Any", nil); err == nil {
		t.Error("the zero key signed")
	}
	if _, err := envelope.IssueCapability(owner, envelope.Grant{Role: envelope.RoleAgent}); err == nil {
		t.Error("a capability was issued to nobody")
	}
}

func TestMalformedEnvelopes(t *testing.T) {
	body := seal(t, owner, api.ListAgents{})
	action := func(ts any) map[string]any { return map[string]any{"_": "ListAgents", "ts": ts} }
	for _, c := range []struct {
		key     string
		value   any
		message string
	}{
		{"type", "Capability", "Invalid envelope type"},
		{"type", []byte("AgentsAction"), "Invalid envelope type"},
		{"signer", owner.Principal().String(), "Invalid signer"},
		{"account", dagcbor.Raw(nil), "Invalid account"},
		{"sig", make([]byte, 63), "Invalid signature bytes"},
		{"action", dagcbor.Raw(nil), "Invalid action"},
		{"capability", strings.Repeat("b", 257), "Invalid capability CID"},
		{"action", map[string]any{"_": strings.Repeat("A", 257)}, "Invalid action"},
		{"action", []any{}, "Invalid action"},
		{"action", map[string]any{"_": 1}, "Invalid action"},
		{"action", action(dagcbor.Raw(nil)), "Invalid action timestamp"},
		{"action", action("now"), "Invalid action timestamp"},
		{"action", action(1e300), "Action timestamp is outside allowed window"},
		{"action", action(now.UnixMilli() - 300_001), "Action timestamp is outside allowed window"},
		{"action", action(float64(now.UnixMilli()) + 0.5), "Invalid signature"},
		{"nonce", dagcbor.Raw(nil), "Invalid signature"},
	} {
		_, err := envelope.Open(with(t, body, c.key, c.value), now)
		wantRefusal(t, err, 401, c.message)
	}
	_, err := envelope.Open([]byte{0x80}, now)
	wantRefusal(t, err, 401, "Invalid envelope")
	_, err = envelope.Open(bytes.Repeat([]byte{0x81}, 1<<20), now)
	wantRefusal(t, err, 400, "Invalid CBOR request")
}

func TestALargeBodyIsNotCopied(t *testing.T) {
	const size = 16 << 20
	body := seal(t, owner, api.UploadSessionAttachment{SessionID: "s", Name: "n", Content: make([]byte, size)})
	var before, after runtime.MemStats
	var request api.UploadSessionAttachment
	runtime.ReadMemStats(&before)
	err := api.Decode(open(t, body).Action, &request)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || len(request.Content) != size || used > size/16 {
		t.Errorf("read %d bytes and allocated %d: %v", len(request.Content), used, err)
	}
}

func TestDelegationRefusals(t *testing.T) {
	good := issue(t, owner, device)
	offline := func(context.Context, string) ([]byte, error) { return nil, errors.New("no route to 10.0.0.7") }
	empty := func(context.Context, string) ([]byte, error) { return nil, nil }
	for _, c := range []struct {
		cid     string
		fetch   func(context.Context, string) ([]byte, error)
		message string
	}{
		{"../../admin/keys", offline, "Invalid capability CID"},
		{good.CID + "\n", offline, "Invalid capability CID"},
		{"bafy", offline, "Invalid capability CID"},
		{good.CID, offline, "Capability could not be fetched"},
		{good.CID, empty, "Capability bytes are missing"},
		{good.CID, nil, "Capability bytes are missing"},
	} {
		named := envelope.WithCapability(&envelope.Capability{CID: c.cid})
		e := open(t, seal(t, device, api.ListAgents{}, envelope.WithAccount(owner.Principal()), named))
		_, err := e.VerifyDelegation(t.Context(), c.fetch)
		wantRefusal(t, err, 401, c.message)
	}
}

func TestCapabilityRefusals(t *testing.T) {
	good := issue(t, owner, device).Blob
	for _, c := range []struct {
		blob    []byte
		message string
	}{
		{nil, "Capability bytes are missing"},
		{with(t, good, "label", strings.Repeat("x", envelope.MaxCapabilityBytes)), "Capability is larger than 65536 bytes"},
		{good[:len(good)-1], "Capability is not valid CBOR"},
		{[]byte{0x01}, "Blob is not a Capability"},
		{with(t, good, "signer", "me"), "Invalid capability signer"},
		{with(t, good, "delegate", nil), "Invalid capability delegate"},
		{with(t, good, "path", []string{"notes"}), "Invalid capability path"},
		{with(t, good, "role", envelope.RoleWriter), "Invalid capability signature"},
		{with(t, good, "sig", dagcbor.Raw(nil)), "Invalid capability signature"},
		{issue(t, owner, principal.GenerateKey()).Blob, "Capability delegate does not match envelope signer"},
		{issue(t, device, device).Blob, "Capability delegates to its own issuer"},
	} {
		_, err := envelope.ParseCapability(c.blob, device.Principal())
		wantRefusal(t, err, 400, c.message)
	}
}

func BenchmarkOpenAndDecode(b *testing.B) {
	body := seal(b, owner, api.MessageSession{SessionID: "s", Content: []api.MessagePart{{Type: api.PartText, Text: "Hello"}}})
	b.ReportAllocs()
	for b.Loop() {
		if err := api.Decode(open(b, body).Action, new(api.MessageSession)); err != nil {
			b.Fatal(err)
		}
	}
}
