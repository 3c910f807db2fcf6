package store

import (
	"cmp"
	"crypto/sha256"
	"net/http"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// versionsKept is the length of a trigger's history. An older version stays if a firing names it.
const versionsKept = 100

// Errors for a missing trigger, or version of one.
var (
	ErrNoTrigger        = api.Errorf(http.StatusNotFound, "Agent trigger not found")
	ErrNoTriggerVersion = api.Errorf(http.StatusNotFound, "The trigger has no version with that CID")
)

const selectTrigger = `
	SELECT id, triggers.account, agent_id, version, cid, document, state, triggers.created_at, updated_at
	FROM triggers CROSS JOIN trigger_versions ON trigger_id = id AND number = version `

func scanTrigger(row database.Row) (t Trigger, err error) {
	err = row.Scan(&t.ID, &t.Account, &t.AgentID, &t.Version, &t.CID, encoded{&t.TriggerDocument}, encoded{&t.TriggerState}, &t.CreatedAt, &t.UpdatedAt)
	return t, err
}

// GetTrigger reads a trigger.
func GetTrigger(q database.Reader, id string) (Trigger, error) {
	return database.One(q, scanTrigger, ErrNoTrigger, selectTrigger+`WHERE id = ?`, id)
}

// AgentOfTrigger returns the id of a trigger's agent.
func AgentOfTrigger(q database.Reader, id string) (string, error) {
	return database.One(q, database.ScanValue[string], ErrNoTrigger, `SELECT agent_id FROM triggers WHERE id = ?`, id)
}

// AgentTriggers lists an agent's triggers, the latest edited first.
func AgentTriggers(q database.Reader, agentID string) ([]Trigger, error) {
	return database.All(q, scanTrigger, selectTrigger+`WHERE agent_id = ? ORDER BY updated_at DESC, id DESC`, agentID)
}

// TriggersAt lists an agent's triggers with a name, or else the one with that id.
func TriggersAt(q database.Reader, agentID, nameOrID string) ([]Trigger, error) {
	named, err := database.All(q, scanTrigger, selectTrigger+`WHERE agent_id = ? AND name = ? ORDER BY id`, agentID, nameOrID)
	if err != nil || len(named) > 0 {
		return named, err
	}
	return database.All(q, scanTrigger, selectTrigger+`WHERE id = ? AND agent_id = ?`, nameOrID, agentID)
}

// EnabledTriggerNames lists up to limit names of an agent's enabled triggers, oldest first.
func EnabledTriggerNames(q database.Reader, agentID string, limit int) ([]string, error) {
	return database.All(q, database.ScanValue[string],
		`SELECT name FROM triggers INDEXED BY triggers_by_agent WHERE agent_id = ? AND enabled ORDER BY rowid LIMIT ?`, agentID, limit)
}

// ListeningTriggers lists an account's enabled triggers with a type of source, oldest first.
func ListeningTriggers(q database.Reader, account, sourceType string) ([]Trigger, error) {
	return database.All(q, scanTrigger, selectTrigger+`WHERE enabled AND type = ? AND triggers.account = ? ORDER BY triggers.rowid`, sourceType, account)
}

// AnyListening reports whether any enabled trigger has a type of source.
func AnyListening(q database.Reader, sourceType string) (bool, error) {
	return database.Value[bool](q, `SELECT EXISTS (SELECT 1 FROM triggers WHERE enabled AND type = ?)`, sourceType)
}

// CountTriggers counts an agent's triggers.
func CountTriggers(q database.Reader, agentID string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM triggers WHERE agent_id = ?`, agentID)
}

// SaveTrigger stores an edit of t, or t itself if it has no version yet. A document that differs
// from the current one becomes a new version, by a person's account, by a run, or by neither.
func SaveTrigger(tx *database.Tx, t *Trigger, byAccount, byRun string) error {
	document, err := dagcbor.Marshal(t.TriggerDocument)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(document)
	hash, err := multihash.Encode(sum[:], multihash.SHA2_256)
	if err != nil {
		return err
	}
	hint, earlier := api.HintTriggerUpdated, t.CID
	if t.Version == 0 && byRun == "" {
		hint = api.HintTriggerCreated
	}
	HintAgent(tx, t.Account, t.AgentID, hint)
	t.CreatedAt, t.UpdatedAt = cmp.Or(t.CreatedAt, tx.Now), max(tx.Now, t.UpdatedAt+1) // a stale edit is told by it
	if t.CID = cid.NewCidV1(cid.DagCBOR, hash).String(); t.CID != earlier {
		t.Version++
	}
	err = tx.Exec(`
		INSERT INTO triggers VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, nullif(?8, 0), ?9, ?10, ?11)
		ON CONFLICT DO UPDATE SET name = ?4, type = ?5, enabled = ?6, version = ?7, ring_at = nullif(?8, 0), updated_at = ?10, state = ?11`,
		t.ID, t.Account, t.AgentID, t.Name, t.Source.Type, t.Enabled, t.Version, t.NextFireAt, t.CreatedAt, t.UpdatedAt, encoded{t.TriggerState})
	if err != nil || t.CID == earlier {
		return err
	}
	err = tx.Exec(`INSERT INTO trigger_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, t.ID, t.Version, t.CID, byAccount, byRun, tx.Now, t.Account, document)
	if err != nil || t.Version <= versionsKept {
		return err
	}
	return tx.Exec(`
		DELETE FROM trigger_versions WHERE trigger_id = ?1 AND number <= ?2
			AND number NOT IN (SELECT version FROM firings WHERE trigger_id = ?1)`, t.ID, t.Version-versionsKept)
}

// SaveTriggerState stores t's state, which is not an edit.
func SaveTriggerState(tx *database.Tx, t *Trigger) error {
	return tx.Exec(`UPDATE triggers SET state = ? WHERE id = ?`, encoded{t.TriggerState}, t.ID)
}

// DeleteTrigger removes a trigger with its history, keys and firings.
func DeleteTrigger(tx *database.Tx, t Trigger) error {
	HintAgent(tx, t.Account, t.AgentID, api.HintTriggerDeleted)
	return tx.Exec(`DELETE FROM triggers WHERE id = ?`, t.ID)
}

// TriggerHistory lists a trigger's latest versions, newest first, without their documents.
func TriggerHistory(q database.Reader, triggerID string) ([]api.TriggerVersion, error) {
	return database.All(q, func(row database.Row) (v api.TriggerVersion, err error) {
		err = row.Scan(&v.Number, &v.CID, &v.CreatedAt, &v.AccountID, &v.RunID)
		return v, err
	}, `SELECT number, cid, created_at, account, run_id FROM trigger_versions WHERE trigger_id = ? ORDER BY number DESC LIMIT ?`, triggerID, versionsKept)
}

// FindTriggerVersion reads the latest of a trigger's versions with a CID.
func FindTriggerVersion(q database.Reader, triggerID, id string) (api.TriggerVersion, error) {
	return database.One(q, func(row database.Row) (v api.TriggerVersion, err error) {
		err = row.Scan(&v.Number, &v.CID, &v.CreatedAt, &v.AccountID, &v.RunID, (*[]byte)(&v.Document))
		return v, err
	}, ErrNoTriggerVersion, `
		SELECT number, cid, created_at, account, run_id, document FROM trigger_versions
		WHERE trigger_id = ? AND cid = ? ORDER BY number DESC LIMIT 1`, triggerID, id)
}

// FiredDocument reads the version of its trigger that a firing belongs to.
func FiredDocument(q database.Reader, f *Firing) (TriggerDocument, error) {
	return database.One(q, scanEncoded[TriggerDocument], ErrNoTriggerVersion,
		`SELECT document FROM trigger_versions WHERE trigger_id = ? AND number = ?`, f.TriggerID, f.Version)
}

// ArmSchedule has t's next time taken by TakeDueSchedules when it comes.
func ArmSchedule(tx *database.Tx, t *Trigger) error {
	return tx.Exec(`UPDATE triggers SET ring_at = nullif(?, 0) WHERE id = ?`, t.NextFireAt, t.ID)
}

// NextSchedule returns the earliest time of a schedule that has no job yet, or zero.
func NextSchedule(q database.Reader) (int64, error) {
	return database.Value[int64](q, `SELECT ring_at FROM triggers WHERE ring_at IS NOT NULL ORDER BY ring_at LIMIT 1`)
}

// TakeDueSchedules returns up to limit triggers whose time has come, each only once.
// The caller inserts their jobs.
func TakeDueSchedules(tx *database.Tx, limit int) ([]string, error) {
	return database.All(tx, database.ScanValue[string], `
		UPDATE triggers SET ring_at = NULL
		WHERE rowid IN (SELECT rowid FROM triggers WHERE ring_at <= ? ORDER BY ring_at LIMIT ?) RETURNING id`, tx.Now, limit)
}
