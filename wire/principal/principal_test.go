package principal_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/principal"
)

// sdkPrincipal is what the JavaScript SDK derives from a seed of 32 ones.
const sdkPrincipal = "z6Mkon3Necd6NkkyfoGoHxid2znGc59LU3K7mubaRcFbLfLX"

func TestKeyMatchesTheSDK(t *testing.T) {
	seed := bytes.Repeat([]byte{1}, 32)
	key, err := principal.KeyFromSeed(seed)
	if err != nil {
		t.Fatal(err)
	}
	if got := key.Principal().String(); got != sdkPrincipal || !bytes.Equal(key.Seed(), seed) {
		t.Errorf("got %s with seed %x", got, key.Seed())
	}
	if parsed, err := principal.Parse(sdkPrincipal); err != nil || parsed != key.Principal() {
		t.Errorf("Parse = %v, %v", parsed, err)
	}
	if _, err := principal.KeyFromSeed(seed[1:]); err == nil {
		t.Error("a short seed was accepted")
	}
}

func TestMalformedPrincipals(t *testing.T) {
	for _, text := range []string{
		"", "z", sdkPrincipal[1:], sdkPrincipal + "X", "x" + sdkPrincipal[1:], sdkPrincipal[:47] + "0", sdkPrincipal[:46] + "é",
		"z" + strings.Repeat("1", 47), "z7" + sdkPrincipal[2:], "zDnaeYB8JHBPw4ZAM2wGepVqPKZ1AjkzeAK1SqWwiK79mL7Fh",
	} {
		if p, err := principal.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, p)
		}
	}
}

func TestVerify(t *testing.T) {
	key, message := principal.GenerateKey(), []byte("message")
	signature := key.Sign(message)
	if !key.Principal().Verify(message, signature) {
		t.Error("a good signature was refused")
	}
	for name, accepted := range map[string]bool{
		"another message": key.Principal().Verify([]byte("other"), signature),
		"another key":     principal.GenerateKey().Principal().Verify(message, signature),
		"a cut signature": key.Principal().Verify(message, signature[1:]),
		"nobody":          principal.Principal{}.Verify(message, make([]byte, 64)),
	} {
		if accepted {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestPrintingHidesTheSecret(t *testing.T) {
	key, err := principal.KeyFromSeed(bytes.Repeat([]byte{77}, 32))
	if err != nil {
		t.Fatal(err)
	}
	holder := struct{ key principal.Key }{key}
	text := fmt.Sprintf("%v %#v %+v %#v", key, key, holder, holder)
	if strings.Contains(text, "77 77") || strings.Contains(text, "0x4d, 0x4d") {
		t.Errorf("the seed shows in %s", text)
	}
}
