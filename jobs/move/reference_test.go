package move

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/schema/timeline"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestALaterBuildsDataIsCarriedOrReported(t *testing.T) {
	t.Parallel()
	o, owner, secret := newOld(t), accountOf(1), strings.Repeat("Ab-_", 10)+"AbA"
	var key []byte
	check(t, o.pool.QueryRow(`SELECT value FROM server_config WHERE key LIKE 'secret%'`).Scan(&key))
	block, err := aes.NewCipher(key)
	check(t, err)
	aead, err := cipher.NewGCMWithRandomNonce(block)
	check(t, err)
	hash := sha256.Sum256([]byte(secret))
	o.exec(`ALTER TABLE agents ADD public_chat; ALTER TABLE agents ADD mood; UPDATE agents SET public_chat = 1, mood = 'calm';
		CREATE TABLE dreams (id); INSERT INTO dreams VALUES (1); CREATE TABLE unused (id);
		CREATE TABLE webhook_trigger_credentials (trigger_id, secret_hash, secret_ciphertext, created_at);
		CREATE TABLE trigger_event_claims (account_id, trigger_id, activity_key); INSERT INTO trigger_event_claims VALUES ('', 'hook', 'claimed');
		CREATE TABLE mcp_servers (id, account_id, name, config_cbor, created_at, updated_at);
		UPDATE secrets SET ciphertext = zeroblob(40) WHERE name = 'key'; UPDATE tool_documents SET enabled = 0`)
	o.exec(`INSERT INTO mcp_servers VALUES ('m', ?, 'docs', ?, 1, 1)`, owner, object{"url": "http://127.0.0.1:1", "colour": "red"})
	for id, source := range map[string]string{"hook": "webhook", "hashed": "webhook", "odd": "moon-phase"} {
		o.exec(`INSERT INTO agent_triggers (id, account_id, agent_id, name, enabled, source_cbor, prompt, created_at, updated_at) VALUES (?1, ?2, ?3, ?1, 1, ?4, 'Go.', 1, 2)`,
			id, owner, o.agentID, object{"type": source})
	}
	o.exec(`INSERT INTO webhook_trigger_credentials VALUES ('hook', ?1, ?2, 1), ('hashed', ?1, NULL, 1)`, hash[:], aead.Seal(nil, nil, []byte(secret), nil))
	memory := filepath.Join(o.dir, "agents", o.agentID, "memory")
	check(t, os.Symlink(o.path(), filepath.Join(memory, "link")))
	check(t, os.WriteFile(filepath.Join(memory, "run.sh"), nil, 0o700))
	check(t, os.WriteFile(filepath.Join(memory, `a\b`), nil, 0o600))

	s, target := o.stage(), newTarget(t)
	check(t, s.mergeInto(t, target))
	wantLosses(t, s.Report, "table dreams", "column agents.mood", `field "colour" of MCP server "docs"`, `secret "key"`, `tool "greet"`,
		`trigger "odd"`, `the secret of trigger "hashed"`, "without a backslash", "it was waiting")
	if strings.Contains(fmt.Sprint(s.NotCarried), "unused") {
		t.Errorf("an empty table is no loss: %v", s.NotCarried)
	}
	for id, shown := range map[string]string{"hook": secret, "hashed": ""} {
		hook := get(t, target, func(q database.Reader) (store.Trigger, error) { return store.GetTrigger(q, id) })
		got := get(t, target, func(q database.Reader) (string, error) {
			return (&triggerbook.Book{Vault: target.vault}).Secret(q, &hook)
		})
		if got != shown || !triggerbook.Opens(&hook, secret) || hook.UpdatedAt != 2 {
			t.Errorf("%s has the secret %q: %+v", id, got, hook)
		}
	}
	for query, want := range map[string]string{
		`SELECT min(public_chat) FROM agents`:                                      "1",
		`SELECT name FROM mcp_servers`:                                             "docs",
		`SELECT key FROM trigger_keys WHERE trigger_id = 'hook'`:                   "claimed",
		`SELECT mode FROM memory WHERE path = 'run.sh'`:                            "448",
		`SELECT inline FROM memory JOIN contents ON id = content_id WHERE is_link`: o.path(),
	} {
		if got := text(t, target, query); got != want {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
	identity := text(t, target, `SELECT name FROM secrets WHERE account = ?`, owner)
	if signer := get(t, target, func(q database.Reader) (fmt.Stringer, error) { return target.vault.SigningKey(q, owner, identity) }); !strings.Contains(
		fmt.Sprint(get(t, target, func(q database.Reader) (any, error) { return secrets.Identities(q, owner) })), signer.String()) {
		t.Errorf("the identity signs as %s", signer)
	}
}

func TestAnUntidyLogBecomesRoundsThatPairEveryCall(t *testing.T) {
	t.Parallel()
	o := newOld(t)
	say := func(role, content string) object { return object{"type": "message", "role": role, "content": content} }
	call := func(id string) object { return object{"type": "tool_call", "id": id, "name": "a.b", "input": id} }
	result := func(id, output string) object {
		return object{"type": "tool_result", "toolCallId": id, "name": "a.b", "output": output}
	}
	o.exec(`DELETE FROM session_events WHERE session_id = ?`, o.sessionID)
	for i, event := range []object{
		say("assistant", "first"), call("x"), call("y"), say("user", "meanwhile"), result("y", "Y"), result("x", "X"),
		call("x"), say("assistant", "gave up"), result("x", "late"), {"type": "message", "content": 7}, {"type": "novel"}, say("user", "unanswered"),
	} {
		o.exec(`INSERT INTO session_events VALUES (?1, ?2, ?1, ?3, 5)`, 2*i+1, o.sessionID, event)
	}
	s := o.stage()
	wantLosses(t, s.Report, "event 19 of session")
	var got []string
	for body := range strings.Lines(text(t, s, `SELECT body FROM rounds WHERE session_id = ? ORDER BY number`, o.sessionID)) {
		var round struct{ Messages []llm.Message }
		check(t, json.Unmarshal([]byte(body), &round))
		for _, m := range round.Messages {
			line := fmt.Sprint(m.Role, m.CallID, ":", strings.ReplaceAll(m.Text, "\n", " "))
			for _, call := range m.Calls {
				line += " " + call.ID + call.Name + call.Arguments
			}
			got = append(got, line)
		}
	}
	want := []string{
		"user:<notice> Carry on. </notice>", "assistant:first i00000001a_b{} i00000002a_b{}", `tooli00000001:"X"`, `tooli00000002:"Y"`, "user:meanwhile",
		"assistant: i00000003a_b{}", "tooli00000003:" + noResult, "assistant:gave up",
		`user:<background_work_update> Result of an earlier a.b call: "late" </background_work_update>`, "user:unanswered", "assistant:",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if got := text(t, s, `SELECT count(*) || ' ' || max(seq) FROM events WHERE session_id = ?`, o.sessionID); got != "12 12" {
		t.Errorf("the count and the last number of the events are %s", got)
	}
}

func TestOldRunsKeepTheirOrderCallsAndJournal(t *testing.T) {
	t.Parallel()
	o := newOld(t)
	// A log that is older than its runs gets one of its own, which is made last.
	o.exec(`INSERT INTO session_events VALUES ('early', ?, 0, ?, 5)`, o.sessionID, object{"type": "message", "role": "user", "content": "long ago"})
	o.exec(`INSERT INTO run_journal (run_id, seq, entry_cbor, created_at) SELECT run_id, 2, ?, created_at FROM run_journal`, object{"kind": "log", "callSeq": "two"})
	s, target := o.stage(), newTarget(t)
	check(t, s.mergeInto(t, target))
	wantLosses(t, s.Report, "entry 2 of the journal of run")

	story := func(limit int64) (lines []string) {
		for request := (api.GetTimeline{Limit: &limit}); ; {
			page := get(t, target, func(q database.Reader) (*api.GetTimelineResponse, error) {
				return timeline.Read(q, o.agentID, &request, func(text string) string { return text })
			})
			for _, e := range page.Entries {
				lines = append(lines, e.Kind+" "+e.Name)
			}
			if request.Cursor = page.NextCursor; page.NextCursor == "" {
				return lines
			}
		}
	}
	whole := story(1000)
	if paged := story(2); !slices.Equal(paged, whole) || whole[0] != "run system" || !slices.Contains(whole, "wait wait") || !slices.Contains(whole, "tool write") {
		t.Errorf("one page has %q, and several have %q", whole, paged)
	}
}

func TestAnAccountThatBringsNothingIsNoConflict(t *testing.T) {
	t.Parallel()
	o, visitor := newOld(t), accountOf(9)
	o.exec(`INSERT INTO accounts VALUES (?, 1, 1)`, visitor)
	s, target := o.stage(), newTarget(t)
	if !slices.Contains(s.Accounts, visitor) {
		t.Fatalf("the accounts are %v", s.Accounts)
	}
	check(t, target.db.Write(t.Context(), func(tx *database.Tx) error { return store.CreateAgent(tx, &store.Agent{Account: visitor}) }))
	check(t, s.mergeInto(t, target))
	wantError(t, s.mergeInto(t, target), "already on this server")
}

func TestAWatermarkHoldsWithoutFirings(t *testing.T) {
	t.Parallel()
	o := newOld(t)
	const polled = 1 << 42
	o.exec(`DELETE FROM trigger_firings; UPDATE activity_watermarks SET last_success_at = ?, cursor_cbor = ?`, polled, object{"seenKeys": []string{"mention-bafy--hm://a"}})
	s := o.stage()
	id := text(t, s, `SELECT id FROM triggers WHERE name = 'Comments'`)
	since := get(t, s, func(q database.Reader) (store.Trigger, error) { return store.GetTrigger(q, id) }).ListeningSince
	if keys := text(t, s, `SELECT key FROM trigger_keys WHERE trigger_id = ?`, id); keys != "blob-bafy" || since != polled-feedOverlap {
		t.Errorf("it listens from %d, and has spent %q", since, keys)
	}
}

func TestBadSourcesAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile("testdata/reference/agents.sqlite")
	check(t, err)
	cut := filepath.Join(t.TempDir(), "cut")
	check(t, os.WriteFile(cut, whole[:len(whole)/2], 0o600))
	for path, phrase := range map[string]string{cut: "damaged or cut short", newTarget(t).path: "seed-agents export", "testdata/reference/agents.sqlite": "--from-data-dir"} {
		_, err := StageReference(t.Context(), path, t.TempDir(), t.TempDir())
		wantError(t, err, phrase)
	}
}
