package script

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/seed-agents/seed-agents/exec/script/internal/quickjs"
)

// What the prelude asks of its host. prelude/driver.js has the same list, and the arguments.
const (
	askIssue = iota
	askFinish
	askFail
	askEnter
	askGetScope
	askSetScope
	askEncode
)

// The answers to askIssue and askFinish for a value that is past a limit.
const (
	tooLarge = -1
	tooDeep  = -2
)

// Answer serves the prelude.
func (r *runner) Answer(arguments []quickjs.Value) (int32, error) {
	var padded [3]quickjs.Value
	copy(padded[:], arguments)
	e, first, second := r.engine, padded[1], padded[2]
	switch padded[0].Int() {
	case askIssue:
		began, lastID := cpuTime(), r.lastID
		id, err := r.issue(e.Text(first), e.Text(second))
		if r.lastID != lastID { // Taking an effect is our work, and has limits of its own.
			r.fuelEnd += cpuTime() - began
		}
		return id, cmp.Or(err, r.Tick())
	case askFinish:
		began := cpuTime()
		refusal, err := r.finish(e.Text(first))
		r.fuelEnd += cpuTime() - began
		return refusal, err
	case askFail:
		r.step.Done, r.step.Output, r.step.Failure = false, nil, r.threw(e.Text(first), e.Text(second))
	case askEnter:
		e.Awaits.LastExit = e.Definition(first)
	case askGetScope:
		return e.Awaits.Scope, nil
	case askSetScope:
		e.Awaits.Scope = first.Int()
	case askEncode:
		return int32(copy(e.Bytes(second), e.Text(first))), r.Tick() // The engine cannot count this work.
	}
	return 0, nil
}

func (r *runner) finish(output []byte) (int32, error) {
	if refusal := refusalOf(output); refusal != 0 {
		return refusal, nil
	}
	if !json.Valid(output) {
		return 0, errTampered
	}
	r.step.Done, r.step.Output, r.step.Failure = true, output, nil
	return 0, nil
}

func refusalOf(value []byte) int32 {
	switch {
	case len(value) > MaxValueBytes:
		return tooLarge
	case excess(value) != "":
		return tooDeep
	}
	return 0
}

// isSound repeats the prelude's checks, which a script can get around by replacing built-ins.
func isSound(e Effect) bool {
	const maxMs, maxLabelBytes = 100 * 365 * 24 * 3_600_000, 3 * 4096
	if e.Ms < 0 || e.Ms > maxMs || e.Input != nil && !json.Valid(e.Input) ||
		max(len(e.Tool), len(e.Description), len(e.Label), len(e.StepID)) > maxLabelBytes {
		return false
	}
	switch e.Kind {
	case KindSleep, KindNow, KindBudget:
		return true
	case KindCall, KindDelegate, KindWait, KindAsk, KindContinue, KindPlan:
		return e.Input != nil
	case KindLog:
		return slices.Contains([]string{"debug", "info", "warn", "error"}, e.Level)
	case KindStep:
		return e.StepID != "" && (e.Phase == "start" || e.Phase == "end")
	case KindProgress:
		return e.Fraction == nil || 0 <= *e.Fraction && *e.Fraction <= 1
	}
	return false
}

// issue adds an effect to the step and returns its ID.
func (r *runner) issue(fields, input []byte) (int32, error) {
	if refusal := refusalOf(input); refusal != 0 {
		return refusal, nil
	}
	var effect Effect
	err := json.Unmarshal(fields, &effect)
	if effect.Input = input; err != nil || !isSound(effect) {
		return 0, errTampered
	}

	effects := r.step.Effects
	if effect.Kind == KindProgress {
		if r.stepProgress++; r.stepProgress > maxStepProgress && effects[len(effects)-1].Kind == KindProgress {
			effect.ID = r.lastID
			effects[len(effects)-1] = effect
			return int32(effect.ID), nil
		}
	}
	if r.stepBytes += len(fields) + len(input); r.stepBytes > MaxStepBytes || len(effects) == MaxStepEffects {
		return 0, errTooManyEffects
	}
	r.lastID++
	effect.ID = r.lastID
	r.step.Effects = append(effects, effect)
	if effect.Kind.Awaited() {
		r.awaited[effect.ID] = r.engine.Stack()
	}
	return int32(effect.ID), nil
}
