package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
)

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inVault runs fn in a transaction on a new database that belongs to a new key.
func inVault(t *testing.T, fn func(*database.Tx, *Vault) error) {
	t.Helper()
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "test.sqlite"))
	mustSucceed(t, err)
	defer func() { mustSucceed(t, db.Close()) }()
	key, err := ParseKey(GenerateKey())
	mustSucceed(t, err)
	mustSucceed(t, db.Write(t.Context(), func(tx *database.Tx) error {
		vault, err := Open(tx, key)
		if err != nil {
			return err
		}
		return fn(tx, vault)
	}))
}

func TestSecretsAreKeptPerAccount(t *testing.T) {
	inVault(t, func(tx *database.Tx, vault *Vault) error {
		for _, value := range []string{"first", "", "\x00\xff"} {
			_, setErr := vault.Set(tx, "ann", "key", []byte(value), nil)
			if got, err := vault.Get(tx, "ann", "key"); string(got) != value || errors.Join(setErr, err) != nil {
				t.Errorf("stored %q (%v), and got %q (%v)", value, setErr, got, err)
			}
		}
		if _, err := vault.Get(tx, "bob", "key"); !errors.Is(err, ErrNotFound) {
			t.Errorf("another account got %v", err)
		}
		for _, step := range []struct {
			account string
			deleted bool
		}{{"bob", false}, {"ann", true}, {"ann", false}} {
			if deleted, err := Delete(tx, step.account, "key"); deleted != step.deleted || err != nil {
				t.Errorf("%+v: got %v, %v", step, deleted, err)
			}
		}
		return nil
	})
}

func TestASealedValueOpensOnlyInItsOwnRow(t *testing.T) {
	for tampering, row := range map[string][2]string{
		`UPDATE secrets SET account = 'bob'`:            {"bob", "key"},
		`UPDATE secrets SET name = 'other'`:             {"ann", "other"},
		`UPDATE secrets SET sealed = substr(sealed, 2)`: {"ann", "key"},
		`UPDATE secrets SET sealed = x'00'`:             {"ann", "key"},
	} {
		inVault(t, func(tx *database.Tx, vault *Vault) error {
			_, err := vault.Set(tx, "ann", "key", []byte("value"), nil)
			err = errors.Join(err, tx.Exec(tampering))
			if value, err := vault.Get(tx, row[0], row[1]); err == nil || errors.Is(err, ErrNotFound) {
				t.Errorf("after %s: got %q, %v", tampering, value, err)
			}
			return err
		})
	}
}

func TestADatabaseRefusesAnotherKey(t *testing.T) {
	inVault(t, func(tx *database.Tx, vault *Vault) error {
		other, err := ParseKey(GenerateKey())
		if _, err := Open(tx, other); err == nil || !strings.Contains(err.Error(), vault.key.ID) {
			t.Errorf("Open returned %v", err)
		}
		return errors.Join(err, CheckKey(tx, vault.key))
	})
}

func TestEverySpellingOfAKeyIsTheSameKey(t *testing.T) {
	raw := bytes.Repeat([]byte{0xfb, 0xff}, 16) // its base64 differs between the two alphabets
	first, err := ParseKey(hex.EncodeToString(raw))
	mustSucceed(t, err)
	sealed := first.seal("ann", "key", []byte("value"))
	if bytes.Contains(sealed, []byte("value")) || bytes.Equal(sealed, first.seal("ann", "key", []byte("value"))) {
		t.Errorf("sealing gave %x, which is readable or repeats", sealed)
	}
	for _, text := range []string{
		strings.ToUpper(hex.EncodeToString(raw)), base64.RawURLEncoding.EncodeToString(raw),
		"\ufeff " + base64.StdEncoding.EncodeToString(raw) + "\r\n",
	} {
		key, err := ParseKey(text)
		mustSucceed(t, err)
		if value, err := key.open("ann", "key", sealed); key.ID != first.ID || string(value) != "value" {
			t.Errorf("%q is another key: %v", text, err)
		}
	}
	for _, text := range []string{"hunter2", hex.EncodeToString(raw[:16]), hex.EncodeToString(raw) + "00", base64.StdEncoding.EncodeToString(raw[1:])} {
		if _, err := ParseKey(text); err == nil || strings.Contains(err.Error(), text) {
			t.Errorf("ParseKey(%q) returned %v", text, err)
		}
	}
}

func TestAKeyFileIsPrivateAndNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "master.key")
	created, err := CreateKeyFile(path)
	mustSucceed(t, err)
	if _, err := CreateKeyFile(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again returned %v", err)
	}
	if read, err := ReadKeyFile(path); err != nil || read.ID != created.ID {
		t.Errorf("the file holds key %s (%v), want %s", read.ID, err, created.ID)
	}
	info, err := os.Stat(path)
	mustSucceed(t, err)
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder holds %v, and the mode is %v", entries, info.Mode())
	}
}
