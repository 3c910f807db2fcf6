package api

// States of the poller of the activity feed.
const (
	FeedIdle       = "idle" // Nothing listens, so nothing is polled.
	FeedListening  = "listening"
	FeedCatchingUp = "catching-up"
	FeedFailing    = "failing"
)

// FeedHealth says how the polls of the site's activity feed are going.
type FeedHealth struct {
	State      string `json:"state"`
	LastPollAt int64  `json:"lastPollAt,omitempty"`
	// CaughtUpAt is a time up to which every event has been delivered.
	CaughtUpAt int64  `json:"caughtUpAt,omitempty"`
	Error      string `json:"error,omitempty"`
}
