package envelope_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// vectors were made with the JavaScript SDK.
type vectors struct {
	NowMs        int64
	WindowMs     int64
	Keys         map[string]struct{ SeedHex hexBytes }
	Capabilities map[string]struct {
		Issuer, Delegate, Role, Path, Label, CID string
		TS                                       int64
		BlobHex                                  hexBytes
	}
	Envelopes []struct {
		Name, Action, NeedsGatewayBlob string
		Protocol                       int
		EnvelopeHex, SignedHex, SigHex hexBytes
		Canonical                      bool
		Expect                         struct {
			OK                           bool
			Status                       int
			Message, AccountID, SignerID string
		}
	}
}

func loadVectors(t testing.TB) (v vectors, now time.Time) {
	t.Helper()
	data, err := os.ReadFile("testdata/envelopes.json")
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil || len(v.Envelopes) == 0 || v.WindowMs != envelope.MaxClockSkew.Milliseconds() {
		t.Fatalf("%d vectors with a window of %d ms: %v", len(v.Envelopes), v.WindowMs, err)
	}
	return v, time.UnixMilli(v.NowMs)
}

func (v vectors) key(t testing.TB, name string) principal.Key {
	t.Helper()
	key, err := principal.KeyFromSeed(v.Keys[name].SeedHex)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func wantRefusal(t testing.TB, err error, status int, message string) {
	t.Helper()
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Status != status || e.Message != message {
		t.Errorf("got %#v, want %d %s", err, status, message)
	}
}

func TestEnvelopeVectors(t *testing.T) {
	v, now := loadVectors(t)
	for _, c := range v.Envelopes {
		t.Run(c.Name, func(t *testing.T) {
			body := bytes.Clone(c.EnvelopeHex)
			e, err := envelope.Open(body, now)
			if err == nil && e.Signer != e.Account {
				_, err = e.VerifyDelegation(t.Context(), func(_ context.Context, cid string) ([]byte, error) {
					served := v.Capabilities[c.NeedsGatewayBlob]
					if cid != served.CID {
						t.Errorf("fetched %s needlessly", cid)
					}
					return served.BlobHex, nil
				})
			}
			if !bytes.Equal(body, c.EnvelopeHex) {
				t.Error("the body was changed")
			}
			if !c.Expect.OK {
				wantRefusal(t, err, c.Expect.Status, c.Expect.Message)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			got := []any{e.Account.String(), e.Signer.String(), e.Name, e.Protocol, e.Signature}
			want := []any{c.Expect.AccountID, c.Expect.SignerID, c.Action, c.Protocol, []byte(c.SigHex)}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestReencodingGivesTheSignedBytes(t *testing.T) {
	v, _ := loadVectors(t)
	for _, c := range v.Envelopes {
		if c.SignedHex == nil {
			continue
		}
		if got, err := dagcbor.Normalize(c.EnvelopeHex); err != nil || bytes.Equal(got, c.EnvelopeHex) != c.Canonical {
			t.Errorf("%s: canonical is %v, but Normalize gave %x, %v", c.Name, c.Canonical, got, err)
		}
		var entries map[string]any
		if err := dagcbor.Unmarshal(c.EnvelopeHex, &entries); err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		entries["sig"] = make([]byte, 64)
		if got, err := dagcbor.Marshal(entries); err != nil || !bytes.Equal(got, c.SignedHex) {
			t.Errorf("%s: got %x, %v; want %x", c.Name, got, err, c.SignedHex)
		}
	}
}

func TestIssuedCapabilitiesMatchTheSDK(t *testing.T) {
	v, _ := loadVectors(t)
	for name, c := range v.Capabilities {
		delegate := v.key(t, c.Delegate).Principal()
		grant := envelope.Grant{Delegate: delegate, Role: c.Role, Path: c.Path, Label: c.Label, Timestamp: c.TS}
		issued, err := envelope.IssueCapability(v.key(t, c.Issuer), grant)
		if err != nil || issued.CID != c.CID || !bytes.Equal(issued.Blob, c.BlobHex) {
			t.Fatalf("%s: got %+v, %v", name, issued, err)
		}
		parsed, err := envelope.ParseCapability(c.BlobHex, delegate)
		if c.Role == "READER" {
			wantRefusal(t, err, 400, "Capability role does not permit agent actions")
		} else if err != nil || !reflect.DeepEqual(parsed, issued) {
			t.Errorf("%s: parsed %+v, %v; want %+v", name, parsed, err, issued)
		}
	}
}

// checkOpen holds for any input: Open leaves it unchanged, refuses with an
// *api.Error, and accepts only what is, once normalized, a genuine envelope.
func checkOpen(t *testing.T, v vectors, input []byte) {
	body := bytes.Clone(input)
	e, err := envelope.Open(body, time.UnixMilli(v.NowMs))
	if !bytes.Equal(body, input) {
		t.Fatalf("Open changed %x", input)
	}
	if err != nil {
		if refusal, ok := errors.AsType[*api.Error](err); !ok || (refusal.Status != 400 && refusal.Status != 401) {
			t.Fatalf("%x gave %#v", input, err)
		}
		return
	}
	canonical, err := dagcbor.Normalize(input)
	if err != nil {
		t.Fatal(err)
	}
	signed := bytes.Replace(canonical, e.Signature, make([]byte, 64), 1)
	for _, c := range v.Envelopes {
		if bytes.Equal(signed, c.SignedHex) && bytes.Equal(e.Signature, c.SigHex) {
			return
		}
	}
	t.Fatalf("accepted %x, which nobody signed", input)
}

func TestMutatedEnvelopes(t *testing.T) {
	v, _ := loadVectors(t)
	r := rand.New(rand.NewPCG(5, 6))
	for _, c := range v.Envelopes {
		for range 100 {
			body := bytes.Clone(c.EnvelopeHex)
			switch at := r.IntN(len(body)); r.IntN(5) {
			case 0:
				body[at] ^= 1 << r.IntN(8)
			case 1:
				body[at] = byte(r.Uint32())
			case 2:
				body = slices.Insert(body, at, byte(r.Uint32()))
			case 3:
				body = slices.Delete(body, at, at+1)
			case 4:
				body = body[:at]
			}
			checkOpen(t, v, body)
		}
	}
}

func FuzzOpen(f *testing.F) {
	v, _ := loadVectors(f)
	for _, c := range v.Envelopes {
		f.Add([]byte(c.EnvelopeHex))
	}
	f.Fuzz(func(t *testing.T, input []byte) { checkOpen(t, v, input) })
}
