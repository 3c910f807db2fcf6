package triggerbook

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func (edit Edit) applySettings(t *store.Trigger, by Author) error {
	if t.Overlap = cmp.Or(edit.Overlap, t.Overlap); t.Overlap == api.OverlapAllow {
		t.Overlap = ""
	}
	if t.CatchUp = cmp.Or(edit.CatchUp, t.CatchUp); t.CatchUp == api.CatchUpLatest {
		t.CatchUp = ""
	}
	had := *cmp.Or(t.Budget, &api.FiringBudget{})
	cooldown, budget := *cmp.Or(edit.CooldownMs, &t.CooldownMs), *cmp.Or(edit.Budget, &had)
	if by.RunID != "" && t.PersonsLimits {
		cooldown = cmp.Or(cooldown, t.CooldownMs)
		loosens := cooldown < t.CooldownMs
		for limit, earlier := range map[*int64]int64{&budget.MaxPerHour: had.MaxPerHour, &budget.MaxPerDay: had.MaxPerDay, &budget.MaxTotal: had.MaxTotal} {
			*limit = cmp.Or(*limit, earlier)
			loosens = loosens || earlier > 0 && *limit > earlier
		}
		if loosens {
			return invalid("A person set this trigger's cooldownMs and budget, so a run can only tighten them")
		}
	} else if by.RunID == "" && (edit.CooldownMs != nil || edit.Budget != nil) {
		t.PersonsLimits = cooldown > 0 || budget != api.FiringBudget{}
	}
	if t.CooldownMs, t.Budget = cooldown, &budget; budget == (api.FiringBudget{}) {
		t.Budget = nil
	}
	return nil
}

// Pause works out from t's firings so far how long its cooldown and budget keep it from the next.
func Pause(q database.Reader, t *store.Trigger) error {
	return PauseBy(t, func(number int64) (int64, error) { return store.FiredAt(q, t.ID, number) })
}

// PauseBy is Pause for firings that need not be stored.
func PauseBy(t *store.Trigger, firedAt func(number int64) (int64, error)) error {
	t.PausedFor, t.PausedReason, t.PausedUntil = "", "", 0
	if t.CooldownMs > 0 && t.LastFiredAt > 0 {
		t.PausedFor, t.PausedUntil = api.MissCooldown, t.LastFiredAt+t.CooldownMs
		t.PausedReason = fmt.Sprintf("Paused for its cooldown of %v after a firing.", time.Duration(t.CooldownMs)*time.Millisecond)
	}
	budget := *cmp.Or(t.Budget, &api.FiringBudget{})
	if budget.MaxTotal > 0 && t.FiredCount >= budget.MaxTotal {
		t.PausedFor, t.PausedUntil = api.MissBudget, 0
		t.PausedReason = fmt.Sprintf("Paused until its budget is raised: budget.maxTotal is %d, and it has fired that often.", budget.MaxTotal)
		return nil
	}
	for _, window := range []struct {
		field, name string
		most        int64
		length      time.Duration
	}{{"maxPerHour", "an hour", budget.MaxPerHour, time.Hour}, {"maxPerDay", "a day", budget.MaxPerDay, 24 * time.Hour}} {
		if window.most == 0 || t.FiredCount < window.most {
			continue
		}
		oldest, err := firedAt(t.FiredCount - window.most + 1)
		if err != nil {
			return err
		}
		if until := oldest + window.length.Milliseconds(); until > t.PausedUntil {
			t.PausedFor, t.PausedUntil = api.MissBudget, until
			t.PausedReason = fmt.Sprintf("Paused: budget.%s is %d, and it has fired that often within %s.", window.field, window.most, window.name)
		}
	}
	return nil
}
