package move

import (
	"bytes"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func stageFile(t *testing.T, data []byte, passphrase string) (*Staged, error) {
	s, err := StageExport(t.Context(), writeFile(t, data), passphrase, t.TempDir())
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

func TestExports(t *testing.T) {
	t.Parallel()
	o := newOld(t)
	o.exec(`DELETE FROM agent_collaborators`)
	source := o.stage()
	export := func(account string) ([]byte, *Report) {
		var file bytes.Buffer
		report, err := Export(t.Context(), source.path, source.key, account, passphrase, t.TempDir(), &file)
		check(t, err)
		return file.Bytes(), report
	}
	file, report := export(accountOf(1))
	opened, err := stageFile(t, file, passphrase)
	check(t, err)

	t.Run("hold one account", func(t *testing.T) {
		plain, err := os.ReadFile(opened.path)
		check(t, err)
		if !bytes.Contains(plain, []byte(accountOf(1))) || bytes.Contains(plain, []byte(accountOf(2))) || bytes.Contains(plain, []byte("sk-old-secret")) {
			t.Error("the export must hold its account, no other, and no open secret")
		}
	})

	t.Run("arrive whole, once", func(t *testing.T) {
		target := newTarget(t)
		check(t, target.db.Write(t.Context(), func(tx *database.Tx) error {
			return tx.Exec(`INSERT INTO contents (size, inline) VALUES (0, x''); INSERT INTO chunks VALUES (1, x'00', x'00');
				INSERT INTO signers VALUES (?, ?, '', '', '', 0, 1, 9)`, accountOf(1), accountOf(3))
		}))
		check(t, opened.mergeInto(t, target))
		for _, query := range []string{
			`SELECT kept FROM storage WHERE account = ?`,
			`SELECT id || status || hex(progress) FROM runs WHERE account = ? ORDER BY number`,
			`SELECT path || hex(data) FROM memory JOIN content_chunks USING (content_id) JOIN chunks ON id = chunk_id WHERE ? != '' ORDER BY path, start`,
		} {
			if got, want := text(t, target, query, accountOf(1)), text(t, source, query, accountOf(1)); got != want || got == "" {
				t.Errorf("%s gave %.200s, want %.200s", query, got, want)
			}
		}
		if got := text(t, target, `SELECT revoked_at FROM signers`); got != "9" || !maps.Equal(opened.Counts, report.Counts) {
			t.Errorf("the signer's revocation is %s; %v arrived of %v", got, opened.Counts, report.Counts)
		}
		wantError(t, opened.mergeInto(t, target), "already on this server")
	})

	t.Run("add nothing if the last row fails", func(t *testing.T) {
		target := newTarget(t)
		check(t, target.db.Write(t.Context(), func(tx *database.Tx) error {
			return tx.Exec(`CREATE TRIGGER fault BEFORE INSERT ON firings BEGIN SELECT raise(ABORT, 'planted'); END`)
		}))
		wantError(t, opened.mergeInto(t, target), "planted")
		if got := text(t, target, `SELECT id FROM agents UNION ALL SELECT id FROM contents UNION ALL SELECT name FROM secrets`); got != "" {
			t.Errorf("it left %s", got)
		}
	})

	t.Run("are refused when damaged", func(t *testing.T) {
		flipped := slices.Clone(file)
		flipped[len(file)/2] ^= 1
		for _, data := range [][]byte{file[:40], file[:len(file)-1], flipped} {
			_, err := stageFile(t, data, passphrase)
			wantError(t, err, "cut short or changed")
		}
		_, err := stageFile(t, file, "another passphrase")
		wantError(t, err, "passphrase does not open")
	})
}

func TestAnExportOfTheFirstFormatIsMigrated(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("../../schema/database/migrations/001_core.sql")
	check(t, err)
	path, target := filepath.Join(t.TempDir(), "db"), newTarget(t)
	pool, err := sql.Open("sqlite3", path)
	check(t, err)
	_, err = pool.Exec(fmt.Sprintf(`%s PRAGMA application_id = %s; PRAGMA user_version = 1;
		INSERT INTO agents VALUES ('a', '%s', 0, 0, 1, 1, x'a0', '');
		INSERT INTO contents VALUES (7, 2, NULL, x'6869'); INSERT INTO memory VALUES ('a', 'note', '', 7, 2, 1)`,
		script, text(t, target, `PRAGMA application_id`), accountOf(1)))
	check(t, err)
	check(t, pool.Close())
	var file bytes.Buffer
	check(t, seal(t.Context(), &file, passphrase, header{Format: format, Account: accountOf(1), Key: secrets.GenerateKey()}, path))
	opened, err := stageFile(t, file.Bytes(), passphrase)
	check(t, err)
	check(t, opened.mergeInto(t, target))
	if got := text(t, target, `SELECT path || ' ' || inline || ' ' || mode FROM memory JOIN contents ON id = content_id`); got != "note hi 420" {
		t.Errorf("the memory is %q", got)
	}
}
