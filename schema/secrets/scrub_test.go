package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
)

func TestScrubbing(t *testing.T) {
	const password, seed = `open "sesame"/?>~1`, " \xff\xfe0123456789abcdef0123456789ab\n"
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	inVault(t, func(tx *database.Tx, vault *Vault) error {
		_, passwordErr := vault.Set(tx, "ann", "password", []byte(password), nil)
		_, seedErr := vault.Set(tx, "ann", "seed", []byte(seed), nil)
		scrub, err := vault.Scrubber(tx, "ann")
		if err := errors.Join(passwordErr, seedErr, err); err != nil {
			return err
		}
		for _, text := range []string{
			password, `open \"sesame\"/?>~1`, `open \\\"sesame\\\"/?>~1`, "open+%22sesame%22%2F%3F%3E~1", "open%20%22sesame%22%2F%3F%3E~1",
			inBase64(password), inBase64("a:" + password), inBase64("ann:" + password + "!"), base64.URLEncoding.EncodeToString([]byte(password)),
			inBase64(seed), hex.EncodeToString([]byte(seed)),
		} {
			// Base64 leaves what else it holds, and a character at each end.
			if got := scrub(text); !strings.Contains(got, removed) || len(got) > len(removed)+10 {
				t.Errorf("%s became %s", text, got)
			}
		}
		// Removing a secret's start would tell whoever can chat and read that a guess is right so far.
		if start := password[:len(password)-1]; scrub(start) != start {
			t.Errorf("%s became %s", start, scrub(start))
		}
		return nil
	})
}
