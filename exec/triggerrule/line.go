package triggerrule

import "github.com/seed-agents/seed-agents/schema/store"

// Line is a trigger as a model sees it in a list.
type Line struct {
	Name         string `json:"name"`
	ID           string `json:"id"`
	Status       string `json:"status"`
	Type         string `json:"type"`
	When         string `json:"when"`
	Does         string `json:"does"`
	NextFireAt   int64  `json:"nextFireAt,omitempty"`
	LastFiredAt  int64  `json:"lastFiredAt,omitempty"`
	LastError    string `json:"lastError,omitempty"`
	PausedReason string `json:"pausedReason,omitempty"`
	MissedCount  int64  `json:"missedCount,omitempty"`
}

// Lines describes triggers at a time. The result is never nil.
func Lines(triggers []store.Trigger, now int64) []Line {
	lines := make([]Line, len(triggers))
	for i, t := range triggers {
		lines[i] = Line{
			Name: t.Name, ID: t.ID, Status: "disabled", Type: t.Source.Type, When: When(t.Source), Does: Does(t.Does()), NextFireAt: t.NextFireAt,
			LastFiredAt: t.LastFiredAt, LastError: t.LastError, PausedReason: t.Status(now).PausedReason, MissedCount: t.MissedCount,
		}
		if t.Enabled {
			lines[i].Status = "active"
		}
	}
	return lines
}
