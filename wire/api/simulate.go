package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// SimulateTrigger says what a rule would fire for, and changes nothing. The rule is a
// saved trigger, Trigger alone, or a saved trigger as Trigger would edit it.
type SimulateTrigger struct {
	TriggerID string `json:"triggerId,omitempty" check:"name"`
	// AgentID is whose an unsaved rule would be, so that its own activity is left out.
	AgentID string        `json:"agentId,omitempty" check:"name"`
	Trigger *TriggerPatch `json:"trigger,omitempty"`
	Trial
}

// Reply returns an empty response.
func (SimulateTrigger) Reply() *SimulateTriggerResponse { return new(SimulateTriggerResponse) }

// Trial is what a rule is tried on: one made-up event, or else real ones. By default those
// are the latest 100, or a schedule's next 10 times.
type Trial struct {
	Event dagcbor.Raw `json:"event,omitzero" check:"size=1048576"`
	// Recent is the most events to try. From and Until bound their times.
	Recent int64 `json:"recent,omitempty" check:"min=0,max=1000"`
	From   int64 `json:"from,omitempty" check:"min=0,max=32503680000000"`
	Until  int64 `json:"until,omitempty" check:"min=0,max=32503680000000"`
}

// SimulateTriggerResponse answers SimulateTrigger.
type SimulateTriggerResponse struct {
	Simulation
	// Events are in the order in which the trigger would get them.
	Events []SimulatedEvent `json:"events"`
}

// Simulation sums up a trial.
type Simulation struct {
	Summary string `json:"summary"`
	// When and Does put the rule into words.
	When          string `json:"when"`
	Does          string `json:"does"`
	ScannedEvents int64  `json:"scannedEvents"`
	WouldFire     int64  `json:"wouldFire"`
	// MatchesPerCondition counts by a condition's id, or for another source by its type.
	MatchesPerCondition map[string]int64 `json:"matchesPerCondition"`
	// Notes say what the trial leaves out.
	Notes []string `json:"notes,omitempty"`
}

// SimulatedEvent is what a rule makes of one event or time.
type SimulatedEvent struct {
	WouldFire bool   `json:"wouldFire"`
	At        int64  `json:"at"`
	EventType string `json:"eventType"`
	// Author is an account's id.
	Author     string `json:"author,omitempty"`
	AuthorName string `json:"authorName,omitempty"`
	Resource   string `json:"resource,omitempty"`
	// ActivityKey is what a trigger fires at most once for.
	ActivityKey     string `json:"activityKey"`
	ActivitySummary string `json:"activitySummary"`
	// MatchedConditions are ids.
	MatchedConditions []string `json:"matchedConditions,omitempty"`
	// Failed says why it would not fire: once, or for each condition.
	Failed []FailedCondition `json:"failed,omitempty"`
	// Answered says that the saved trigger has had this key, and BeforeListening
	// that the event came before it was saved or last enabled.
	Answered        bool `json:"answered,omitempty"`
	BeforeListening bool `json:"beforeListening,omitempty"`
}

// What can keep a match from firing, beside the Miss reasons.
const (
	FailedOwnActivity = "ownActivity"
	FailedKey         = "activityKey"
)

// FailedCondition is a test that an event did not pass.
type FailedCondition struct {
	ConditionID string `json:"conditionId,omitempty"`
	// Field is one of the source's, a Failed constant or a Miss reason.
	Field  string `json:"field"`
	Reason string `json:"reason"`
}
