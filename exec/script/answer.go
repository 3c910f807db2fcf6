package script

import (
	"encoding/json"
	"fmt"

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
		return r.issue(e.Text(first), e.Text(second))
	case askFinish:
		output := e.Text(first)
		if refusal := refusalOf(output); refusal != 0 {
			return refusal, nil
		}
		r.step.Done, r.step.Output = true, output
		return 0, wellFormed(output)
	case askFail:
		r.step.Done, r.step.Output, r.step.Failure = false, nil, r.threw(e.Text(first), e.Text(second))
	case askEnter:
		e.Awaits.LastExit = e.Definition(first)
	case askGetScope:
		return e.Awaits.Scope, nil
	case askSetScope:
		e.Awaits.Scope = first.Int()
	}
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

// wellFormed keeps a broken engine from taking the process, and so the next script, with it.
func wellFormed(value []byte) error {
	if value != nil && !json.Valid(value) {
		return errNotJSON
	}
	return nil
}

// issue adds an effect to the step and returns its ID.
func (r *runner) issue(fields, input []byte) (int32, error) {
	if refusal := refusalOf(input); refusal != 0 {
		return refusal, nil
	}
	var effect Effect
	if err := json.Unmarshal(fields, &effect); err != nil {
		return 0, fmt.Errorf("read an effect: %w", err)
	}
	if err := wellFormed(input); err != nil {
		return 0, err
	}
	effect.Input = input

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
