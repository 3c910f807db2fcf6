package api

import (
	"reflect"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// Types of a trigger's source.
const (
	SourceDocumentComment       = "document-comment"
	SourceUserMention           = "user-mention"
	SourceSiteUpdate            = "site-update"
	SourceCommentReply          = "comment-reply"
	SourceDocumentAuthorComment = "document-author-comment"
	SourceActivity              = "activity"
	SourceDocumentChange        = "document-change"
	SourceSchedule              = "schedule"
	SourceWebhook               = "webhook"
	SourceRunCompleted          = "run-completed"
)

// TriggerSource says when a trigger fires. Type says which fields apply.
type TriggerSource struct {
	Type string `json:"type" check:"name"`

	Resource       string `json:"resource,omitempty" check:"trim,max=2048"`
	ResourcePrefix string `json:"resourcePrefix,omitempty" check:"trim,max=2048"`
	// SourceDocumentComment.
	Author string `json:"author,omitempty" check:"trim,max=2048"`
	// SourceUserMention. MentionedAccount is an older spelling, which is never sent.
	MentionedAccounts []string `json:"mentionedAccounts,omitempty" check:"max=32" each:"trim,max=2048"`
	MentionedAccount  string   `json:"mentionedAccount,omitempty" check:"trim,max=2048"`
	// SourceSiteUpdate, and for IncludeOwnActivity SourceDocumentChange too.
	EventTypes         []string `json:"eventTypes,omitempty" check:"max=32" each:"name"`
	IncludeOwnActivity bool     `json:"includeOwnActivity,omitempty"`
	// SourceCommentReply.
	RepliedToAccounts []string `json:"repliedToAccounts,omitempty" check:"max=32" each:"trim,max=2048"`
	// SourceDocumentAuthorComment.
	DocumentAuthors []string `json:"documentAuthors,omitempty" check:"max=32" each:"trim,max=2048"`
	// SourceActivity.
	Conditions []TriggerCondition `json:"conditions,omitempty" check:"max=32"`
	// SourceDocumentChange.
	IncludeChildren bool `json:"includeChildren,omitempty"`
	// SourceSchedule.
	Schedule *Schedule `json:"schedule,omitempty"`
	// SourceRunCompleted.
	AgentID    string `json:"agentId,omitempty" check:"trim,max=256"`
	Status     string `json:"status,omitempty" check:"trim,max=256"`
	TitleMatch string `json:"titleMatch,omitempty" check:"trim,max=256"`
}

// TriggerCondition is one alternative of an activity source.
type TriggerCondition struct {
	ID     string        `json:"id,omitempty" check:"trim,max=256"` // Assigned if missing.
	Source TriggerSource `json:"source"`
}

// Kinds of schedule.
const (
	ScheduleInterval = "interval"
	ScheduleWeekly   = "weekly"
	ScheduleOnce     = "once"
	ScheduleCron     = "cron"
)

// Units of an interval.
const (
	UnitMinutes = "minutes"
	UnitHours   = "hours"
)

// Schedule is a set of times. Kind says which fields apply.
type Schedule struct {
	Kind string `json:"kind" check:"name"`
	// ScheduleInterval.
	Every int64  `json:"every,omitempty"`
	Unit  string `json:"unit,omitempty" check:"trim,max=256"`
	// ScheduleWeekly. It comes due at TimeOfDay and at each of TimesOfDay.
	DaysOfWeek []Weekday `json:"daysOfWeek,omitempty" check:"max=32"`
	TimeOfDay  string    `json:"timeOfDay,omitempty" check:"trim,max=256"`
	TimesOfDay []string  `json:"timesOfDay,omitempty" check:"max=32" each:"name"`
	// ScheduleOnce.
	RunAt int64 `json:"runAt,omitempty"`
	// ScheduleCron.
	Expression string `json:"expression,omitempty" check:"trim,max=1024"`

	Timezone string `json:"timezone,omitempty" check:"trim,max=256"`
}

// Weekday counts from Sunday, which is 0. A request may also name it in English.
type Weekday int

func decodeWeekday(data []byte, day *Weekday) error {
	if !isText(data) {
		return decodeInt(data, reflect.ValueOf(day).Elem(), &noChecks)
	}
	var name string
	if err := decodeText(data, reflect.ValueOf(&name).Elem(), &noChecks); err != nil {
		return err
	}
	name = strings.ToLower(strings.Trim(name, " ."))
	for d := time.Sunday; d <= time.Saturday; d++ {
		if len(name) > 1 && strings.HasPrefix(strings.ToLower(d.String()), name) || name == string('0'+rune(d)) {
			*day = Weekday(d)
			return nil
		}
	}
	return invalid("must be 0 (Sunday) to 6, or a day's English name, not %.40q", name)
}

// Kinds of continuation.
const (
	ContinueNewThread = "newThread"
	ContinueWake      = "wake"
	ContinueTool      = "tool"
	ContinueScript    = "script"
	ContinueAppendTo  = "appendTo"
)

// OnFailureThread has a model look into a failed tool or script.
const OnFailureThread = "thread"

// TriggerContinuation says what a firing does. Kind says which fields apply.
type TriggerContinuation struct {
	Kind string `json:"kind" check:"name"`
	// ContinueNewThread.
	SystemPrompt             string    `json:"systemPrompt,omitempty" check:"trim,max=65536"`
	IncludeAgentSystemPrompt *bool     `json:"includeAgentSystemPrompt,omitempty"` // Nil means true.
	Tools                    *[]string `json:"tools,omitempty" check:"max=256" each:"name"`
	// ContinueWake.
	Signal  string      `json:"signal,omitempty" check:"trim,max=256"`
	RunID   string      `json:"runId,omitempty" check:"trim,max=256"`
	Payload dagcbor.Raw `json:"payload,omitzero" check:"size=65536"`
	// ContinueTool and ContinueScript.
	Tool      string      `json:"tool,omitempty" check:"trim,max=256"`
	Script    string      `json:"script,omitempty"`
	Input     dagcbor.Raw `json:"input,omitzero" check:"size=262144"`
	OnFailure string      `json:"onFailure,omitempty" check:"trim,max=256"`
	// ContinueAppendTo. Message, if set, stands in for the trigger's prompt.
	SessionID string `json:"sessionId,omitempty" check:"trim,max=256"`
	Message   string `json:"message,omitempty" check:"trim,max=65536"`
}

// What a trigger does while the run of an earlier firing is live.
const (
	OverlapAllow = "allow"
	OverlapSkip  = "skip"
	OverlapQueue = "queue"
)

// Which of the times that passed during downtime a schedule fires for.
const (
	CatchUpLatest = "latest"
	CatchUpNone   = "none"
	CatchUpAll    = "all"
)

// TriggerSettings say how often a trigger may fire.
type TriggerSettings struct {
	Overlap    string        `json:"overlap,omitempty" check:"oneof=allow|skip|queue"` // Absent means allow.
	CatchUp    string        `json:"catchUp,omitempty" check:"oneof=latest|none|all"`  // Absent means latest.
	CooldownMs int64         `json:"cooldownMs,omitempty" check:"min=0,max=31622400000"`
	Budget     *FiringBudget `json:"budget,omitempty"`
}

// FiringBudget limits a trigger's firings in any hour, in any day and in all. Zero is no limit.
type FiringBudget struct {
	MaxPerHour int64 `json:"maxPerHour,omitempty" check:"min=0"`
	MaxPerDay  int64 `json:"maxPerDay,omitempty" check:"min=0"`
	MaxTotal   int64 `json:"maxTotal,omitempty" check:"min=0"`
}
