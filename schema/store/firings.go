package store

import (
	"encoding/json"
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// firingRunPrefix starts the ids of a firing's runs.
const firingRunPrefix = "firing-"

// Phases of a firing. One that is over has none.
const (
	PhaseWaiting = "waiting" // its continuation, or its escalation, has yet to start
	PhaseActive  = "active"  // its run is live
)

// ErrNoFiring means that a firing has gone with its trigger, or with age.
var ErrNoFiring = api.Errorf(http.StatusNotFound, "Trigger firing not found")

// Firing is a stored firing.
type Firing struct {
	TriggerID       string
	Number, Version int64
	Phase           string
	// Started is the session that it started, while that exists.
	Started string
	FiringDetail
	Event json.RawMessage
}

// FiringDetail is the part of a firing that no query selects by.
type FiringDetail struct {
	api.TriggerFiringInfo
	// Chain is that of the run whose end it answers.
	Chain []string `json:"chain,omitempty"`
	// Failure is set once its tool or script has failed, and a thread is to look into that.
	Failure *AutomationFailure `json:"failure,omitempty"`
}

// AutomationFailure is how the run of a tool or script continuation failed.
type AutomationFailure struct {
	Kind  string `json:"kind"`
	Tool  string `json:"tool,omitempty"`
	RunID string `json:"runId"`
	Error string `json:"error"`
	Code  string `json:"code,omitempty"`
}

// NextRunID is the id of the run that starts f's continuation, or its escalation.
func (f *Firing) NextRunID() string {
	if f.Failure != nil {
		return firingRunPrefix + f.ID + "-escalation"
	}
	return firingRunPrefix + f.ID
}

const firingColumns = `SELECT trigger_id, number, version, coalesce(phase, ''), coalesce(session_id, ''), detail`

func scanFiring(row database.Row) (f Firing, err error) {
	err = row.Scan(&f.TriggerID, &f.Number, &f.Version, &f.Phase, &f.Started, encoded{&f.FiringDetail}, (*[]byte)(&f.Event))
	return f, err
}

// GetFiring reads a firing.
func GetFiring(q database.Reader, id string) (Firing, error) {
	return database.One(q, scanFiring, ErrNoFiring, firingColumns+`, event FROM firings WHERE id = ?`, id)
}

// LatestFirings lists a trigger's latest firings, newest first, without their events.
func LatestFirings(q database.Reader, triggerID string, limit int) ([]Firing, error) {
	return database.All(q, scanFiring, firingColumns+`, '' FROM firings WHERE trigger_id = ? ORDER BY number DESC LIMIT ?`, triggerID, limit)
}

// WaitingFirings lists a trigger's first firings that have yet to start.
func WaitingFirings(q database.Reader, triggerID string, limit int) ([]Firing, error) {
	return database.All(q, scanFiring, firingColumns+`, event FROM firings INDEXED BY firings_waiting
		WHERE trigger_id = ? AND phase = 'waiting' ORDER BY number LIMIT ?`, triggerID, limit)
}

// FiredAt returns the time of a trigger's firing with a number, or zero if that is gone.
func FiredAt(q database.Reader, triggerID string, number int64) (int64, error) {
	return database.Value[int64](q, `SELECT created_at FROM firings WHERE trigger_id = ? AND number = ?`, triggerID, number)
}

// TriggerSessions lists the latest sessions that a trigger has started, newest first.
func TriggerSessions(q database.Reader, triggerID string, limit int) ([]Session, error) {
	return database.All(q, scanSession, selectSession+`
		WHERE id IN (SELECT session_id FROM firings WHERE trigger_id = ? AND +session_id IS NOT NULL ORDER BY number DESC LIMIT ?)
		ORDER BY created_at DESC, id DESC`, triggerID, limit)
}

// AddFiring stores a new firing.
func AddFiring(tx *database.Tx, f *Firing) error {
	return tx.Exec(`INSERT INTO firings VALUES (?, ?, ?, ?, ?, NULL, ?, (SELECT account FROM triggers WHERE id = ?2), ?, ?)`,
		f.ID, f.TriggerID, f.Number, f.Version, f.Phase, f.CreatedAt, encoded{f.FiringDetail}, string(f.Event))
}

// SaveFiring stores what has come of a firing.
func SaveFiring(tx *database.Tx, f *Firing) error {
	return tx.Exec(`UPDATE firings SET phase = ?, session_id = ?, detail = ? WHERE id = ?`, orNull(f.Phase), orNull(f.Started), encoded{f.FiringDetail}, f.ID)
}

// DropFirings deletes up to limit firings from before a time that are over and have no session.
func DropFirings(tx *database.Tx, before int64, limit int) (int64, error) {
	return tx.Change(`DELETE FROM firings WHERE rowid IN (
		SELECT rowid FROM firings INDEXED BY firings_spent WHERE phase IS NULL AND session_id IS NULL AND created_at < ? LIMIT ?)`, before, limit)
}

// FindTriggerKey reports whether a trigger has answered a key, and with which digest.
func FindTriggerKey(q database.Reader, triggerID, key string) (known bool, digest []byte, err error) {
	digests, err := database.All(q, database.ScanValue[[]byte], `SELECT digest FROM trigger_keys WHERE trigger_id = ? AND key = ?`, triggerID, key)
	return len(digests) > 0, append(digests, nil)[0], err
}

// AddTriggerKey spends a key, for good if expiresAt is zero.
func AddTriggerKey(tx *database.Tx, triggerID, key string, digest []byte, expiresAt int64) error {
	return tx.Exec(`INSERT INTO trigger_keys VALUES (?, ?, ?, nullif(?, 0))`, triggerID, key, digest, expiresAt)
}

// CopyTriggerKeys gives a trigger all the keys that another has spent.
func CopyTriggerKeys(tx *database.Tx, toID, fromID string) error {
	return tx.Exec(`INSERT OR IGNORE INTO trigger_keys SELECT ?, key, digest, expires_at FROM trigger_keys WHERE trigger_id = ?`, toID, fromID)
}

// DropTriggerKeys deletes up to limit keys that expired before a time.
func DropTriggerKeys(tx *database.Tx, before int64, limit int) (int64, error) {
	return tx.Change(`DELETE FROM trigger_keys WHERE (trigger_id, key) IN (
		SELECT trigger_id, key FROM trigger_keys WHERE expires_at < ? LIMIT ?)`, before, limit)
}
