package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// FeedMark is a place in the feed: the newest events at one time.
type FeedMark struct {
	// At is when they were read, by this server's clock.
	At int64 `json:"at,omitempty"`
	// Known are digests of their keys, newest first.
	Known []string `json:"known,omitempty"`
	// Oldest is the site's time of the oldest of the first page.
	Oldest int64 `json:"oldest,omitempty"`
}

// FeedState says how far the feed has been read.
type FeedState struct {
	// Mark is the watermark: all up to it has been delivered, or is in the backlog.
	Mark FeedMark `json:"mark"`
	// Walk is set while the feed is being read back to Mark.
	Walk *FeedWalk `json:"walk,omitempty"`
}

// FeedWalk is a reading of the feed that may take several polls.
type FeedWalk struct {
	// Head is where it began, and the next watermark.
	Head FeedMark `json:"head"`
	// After is the last time at which the feed was seen to hold nothing past the watermark.
	After int64 `json:"after,omitempty"`
	// Token names its next page, and Events counts the new ones so far.
	Token  string `json:"token,omitempty"`
	Events int64  `json:"events,omitempty"`
}

// GetFeedState reads the state, which is empty until a poll has found something.
func GetFeedState(q database.Reader) (FeedState, error) {
	return database.One(q, scanEncoded[FeedState], nil, `SELECT state FROM feed`)
}

// SaveFeedState stores the state.
func SaveFeedState(tx *database.Tx, state FeedState) error {
	return tx.Exec(`REPLACE INTO feed VALUES (1, ?)`, encoded{state})
}

// FeedListener is a trigger, or else a run's wait, that an event is meant for.
type FeedListener struct {
	TriggerID string `json:"trigger,omitempty"`
	// ContactName is what the trigger's owner calls the event's author. NoContacts says that the site would not tell.
	ContactName string `json:"contactName,omitempty"`
	NoContacts  bool   `json:"noContacts,omitempty"`

	RunID  string `json:"run,omitempty"`
	Number int    `json:"number,omitempty"`
}

// Undelivered is an event of the backlog. A lower position is an older one.
type Undelivered struct {
	Position  int64
	Listeners []FeedListener
	Event     []byte
}

// AddUndelivered puts an event in the backlog.
func AddUndelivered(tx *database.Tx, u Undelivered) error {
	return tx.Exec(`INSERT INTO feed_backlog VALUES (?, ?, ?)`, u.Position, encoded{u.Listeners}, u.Event)
}

// FirstUndelivered reads the backlog's oldest event. Without one it has no listeners.
func FirstUndelivered(q database.Reader) (Undelivered, error) {
	return database.One(q, func(row database.Row) (u Undelivered, err error) {
		err = row.Scan(&u.Position, encoded{&u.Listeners}, &u.Event)
		return u, err
	}, nil, `SELECT position, listeners, event FROM feed_backlog ORDER BY position LIMIT 1`)
}

// SaveUndelivered stores the listeners that an event has left, and removes it if there are none.
func SaveUndelivered(tx *database.Tx, u Undelivered) error {
	if len(u.Listeners) == 0 {
		return tx.Exec(`DELETE FROM feed_backlog WHERE position = ?`, u.Position)
	}
	return tx.Exec(`UPDATE feed_backlog SET listeners = ? WHERE position = ?`, encoded{u.Listeners}, u.Position)
}

// HasUndelivered reports whether the backlog holds an event.
func HasUndelivered(q database.Reader) (bool, error) {
	return database.Value[bool](q, `SELECT EXISTS (SELECT 1 FROM feed_backlog)`)
}

// DropUndelivered empties the backlog.
func DropUndelivered(tx *database.Tx) error { return tx.Exec(`DELETE FROM feed_backlog`) }

// AnyFeedListener reports whether a wait listens to the feed, or an enabled trigger with one of the types of source.
func AnyFeedListener(q database.Reader, sourceTypes []string) (bool, error) {
	types, err := JSON(sourceTypes)
	if err != nil {
		return false, err
	}
	return database.Value[bool](q, `
		SELECT EXISTS (SELECT 1 FROM waits INDEXED BY waits_on_feed WHERE hears_feed)
			OR EXISTS (SELECT 1 FROM triggers WHERE enabled AND type IN (SELECT value FROM json_each(?)))`, string(types))
}

// FeedRule is the part of an enabled trigger that says which events are meant for it.
type FeedRule struct {
	// Order is that of creation.
	Order          int64             `json:"-"`
	ID, Account    string            `json:"-"`
	Source         api.TriggerSource `json:"source"`
	ListeningSince int64             `json:"listeningSince"`
}

// FeedRules lists up to limit enabled triggers with one of the types of source, in order from after one.
func FeedRules(q database.Reader, sourceTypes []string, after FeedRule, limit int) ([]FeedRule, error) {
	types, err := JSON(sourceTypes)
	if err != nil {
		return nil, err
	}
	return database.All(q, func(row database.Row) (r FeedRule, err error) {
		err = row.Scan(&r.Order, &r.ID, &r.Account, encoded{&r}, encoded{&r})
		return r, err
	}, `
		SELECT triggers.rowid, id, triggers.account, document, state
		FROM triggers NOT INDEXED CROSS JOIN trigger_versions ON trigger_id = id AND number = version
		WHERE triggers.rowid > ? AND enabled AND type IN (SELECT value FROM json_each(?)) ORDER BY triggers.rowid LIMIT ?`, after.Order, string(types), limit)
}

// FeedWait is a wait that listens to the feed.
type FeedWait struct {
	RunID  string
	Number int
	Since  int64
	WaitDetail
}

// FeedWaits lists up to limit of them, in order from after one.
func FeedWaits(q database.Reader, after FeedWait, limit int) ([]FeedWait, error) {
	return database.All(q, func(row database.Row) (w FeedWait, err error) {
		err = row.Scan(&w.RunID, &w.Number, &w.Since, encoded{&w.WaitDetail})
		return w, err
	}, `SELECT run_id, number, since, detail FROM waits INDEXED BY waits_on_feed
		WHERE hears_feed AND (run_id, number) > (?, ?) ORDER BY run_id, number LIMIT ?`, after.RunID, after.Number, limit)
}

// recentRows bounds how far back the loop guards look among an agent's runs, or a trigger's firings.
const recentRows = 300

// RunsLiveDuring lists an agent's recent runs that were live at some time between two.
func RunsLiveDuring(q database.Reader, agentID string, from, until int64) ([]Run, error) {
	return database.All(q, scanRun, selectRun+`
		WHERE rowid IN (SELECT rowid FROM runs WHERE agent_id = ? ORDER BY rowid DESC LIMIT ?)
			AND created_at <= ? AND (gate IS NOT NULL OR finished_at >= ?)`, agentID, recentRows, until, from)
}

// CountThreadFirings counts a trigger's recent firings between two times for one author's replies in one thread.
func CountThreadFirings(q database.Reader, triggerID, threadRoot, author string, from, until int64) (int, error) {
	return database.Value[int](q, `
		SELECT count(*) FROM (SELECT created_at, event FROM firings WHERE trigger_id = ? ORDER BY number DESC LIMIT ?)
		WHERE created_at BETWEEN ? AND ? AND event ->> '$.comment.threadRoot' = ? AND event ->> '$.comment.author' = ?`,
		triggerID, recentRows, from, until, threadRoot, author)
}

// EndedRuns lists up to limit runs of an account that ended between two times, the latest first. agentID narrows that, unless empty.
func EndedRuns(q database.Reader, account, agentID string, from, until int64, limit int) ([]Run, error) {
	return database.All(q, scanRun, selectRun+`
		WHERE agent_id IN (SELECT id FROM agents WHERE agents.account = ?1 AND ?2 IN ('', agents.id)) AND gate IS NULL AND finished_at BETWEEN ?3 AND ?4
		ORDER BY finished_at DESC, rowid DESC LIMIT ?5`, account, agentID, from, until, limit)
}
