package runtools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/api"
)

// MaxPlanSteps is how many steps a plan can have.
const MaxPlanSteps = 100

const maxLabelLength = 200 // characters

// PlanName is the name of the plan tool, whose calls are not logged.
const PlanName = "plan"

var stepStatuses = []string{api.StepPending, api.StepRunning, api.StepDone, api.StepFailed, api.StepSkipped}

// Plan is the tool that replaces a session's plan. Its request is an api.Plan.
var Plan = tool.Tool{
	Name: PlanName, ModelOnly: true, Inline: true,
	Description: "Show a checklist for work of several steps. Each call replaces it. Close every step before you end. " +
		"A child started while one step is running belongs to it, and closes it by succeeding. (atomic)",
	Parameters: json.RawMessage(`{"type":"object","properties":{"title":{"type":"string"},"steps":{"type":"array","items":{"type":"object",` +
		`"properties":{"id":{"type":"string"},"label":{"type":"string"},"status":{"type":"string","enum":["pending","running","done","failed","skipped"]}},` +
		`"required":["label","status"]}}},"required":["steps"]}`),
	Plan: func(call tool.Call) (tool.Operation, error) {
		plan, err := ReadPlan(call.Input)
		return tool.Operation{Class: tool.Atomic, Request: plan}, err
	},
}

// ReadPlan reads a plan, in which a bare string is a pending step.
func ReadPlan(input json.RawMessage) (api.Plan, error) {
	var in struct {
		Title string             `json:"title"`
		Steps *[]json.RawMessage `json:"steps"`
	}
	switch err := tool.Decode("input", input, &in); {
	case err != nil:
		return api.Plan{}, err
	case in.Steps == nil:
		return api.Plan{}, errors.New("input.steps is required")
	case len(*in.Steps) > MaxPlanSteps:
		return api.Plan{}, fmt.Errorf("input.steps has %d steps, and the limit is %d", len(*in.Steps), MaxPlanSteps)
	}
	plan := api.Plan{Title: Label(in.Title), Steps: []api.PlanStep{}}
	for i, raw := range *in.Steps {
		what := fmt.Sprintf("input.steps[%d]", i)
		var step api.PlanStep
		if json.Unmarshal(raw, &step.Label) != nil {
			if err := tool.Decode(what, raw, &step); err != nil {
				return api.Plan{}, err
			}
		}
		step = api.PlanStep{
			ID: cmp.Or(Label(step.ID), "step-"+strconv.Itoa(i+1)), Label: Label(step.Label), Status: cmp.Or(step.Status, api.StepPending),
		}
		switch {
		case step.Label == "":
			return api.Plan{}, fmt.Errorf("%s.label is required", what)
		case !slices.Contains(stepStatuses, step.Status):
			return api.Plan{}, fmt.Errorf("%s.status must be one of %s", what, strings.Join(stepStatuses, ", "))
		case slices.ContainsFunc(plan.Steps, func(earlier api.PlanStep) bool { return earlier.ID == step.ID }):
			return api.Plan{}, fmt.Errorf("%s.id %q is that of an earlier step", what, step.ID)
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan, nil
}

// Label trims text and cuts it to the length of a label.
func Label(text string) string {
	text = strings.TrimSpace(text)
	count := 0
	for i := range text {
		if count++; count > maxLabelLength {
			return text[:i]
		}
	}
	return text
}
