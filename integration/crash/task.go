package crash

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// What a run can do, besides a call of each class.
const (
	opChild = "child"
	opAsk   = "ask"
	// The rest are for scripts.
	opSleep  = "sleep"
	opSignal = "signal"
	// opRace races two sleeps, a call and perhaps a child, then sends the winner's name as an unsafe call.
	opRace = "race"
	// opDoom waits for the signal opDoom, which the owner answers with CancelRun.
	opDoom = "doom"
)

var racers = []string{"sleep", "call", "child"}

// A task tells one run of a tree what to do. It travels as a message, a brief or a
// script's input, so a step that a wipe took is taken again in the same way.
type task struct {
	// ID is the run's title: its tree's name, a dot, and m or s with a number.
	ID     string
	Rounds [][]act
	Script bool `json:",omitempty"`
	// Laps makes a script continue as new between its rounds.
	Laps bool `json:",omitempty"`
	// Typed is how many tries a model needs to return a result that fits its schema.
	Typed    int  `json:",omitempty"`
	Detached bool `json:",omitempty"`
}

// act is one of the things that a round does side by side. Its label is unique in a
// run, and is its child's ID if it has one.
type act struct {
	Op, Label string
	// Ms is a sleep's length, or a signal's timeout.
	Ms    int   `json:",omitempty"`
	Child *task `json:",omitempty"`
}

// outcome is what a task's run returns.
type outcome struct {
	// Result differs each time that a run comes to its end.
	Result string `json:"result"`
	// Seen has, by label, the gist of what each act gave the model or the script.
	Seen map[string]string `json:"seen"`
}

// Each receipt, reply and result has a number of its own, which is its gist.
var numbered = regexp.MustCompile(`(?:receipt|reply|result)-(\d+)`)

func gist(text string) string {
	if match := numbered.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

const taskMark = "task "

func (t *task) text() string { return t.ID + " " + taskMark + jsonOf(t) }

func jsonOf(value any) string {
	encoded, _ := json.Marshal(value) // plain values always encode
	return string(encoded)
}

func treeOf(id string) string {
	name, _, _ := strings.Cut(id, ".")
	return name
}

func isOfScript(label string) bool { return strings.Contains(label, ".s") }

// planner makes the tasks of one tree.
type planner struct {
	rng   *rand.Rand
	tree  string
	tasks int
}

// name gives a task and its acts their labels.
func (p *planner) name(t task) *task {
	p.tasks++
	if t.ID = fmt.Sprintf("%s.m%d", p.tree, p.tasks); t.Script {
		t.ID = fmt.Sprintf("%s.s%d", p.tree, p.tasks)
	}
	for i, round := range t.Rounds {
		for j := range round {
			if round[j].Label = fmt.Sprintf("%s.%d.%d", t.ID, i, j); round[j].Op == opChild {
				round[j].Label = round[j].Child.ID
			}
		}
	}
	return &t
}

func (p *planner) child(t task) act { return act{Op: opChild, Child: p.name(t)} }

// tour has some of everything, so that the shortest run has too.
func (p *planner) tour() *task {
	script := p.child(task{Script: true, Laps: true, Rounds: [][]act{
		{{Op: atomicClass}, {Op: repeatable}, {Op: keyed}, {Op: unsafe}, {Op: opSleep, Ms: 5}, {Op: opSignal}},
		{{Op: opRace, Ms: 10}, {Op: opAsk}, p.child(task{Typed: 1})},
	}})
	return p.name(task{Rounds: [][]act{{
		{Op: keyed}, script, p.child(task{Script: true, Rounds: [][]act{{{Op: opDoom}}}}),
		p.child(task{Typed: 2, Rounds: [][]act{{p.child(task{Detached: true})}}}),
	}}})
}

// improvise makes a root with up to four children at once, and two levels below them.
func (p *planner) improvise() *task {
	first := []act{p.script(1)}
	for range p.rng.IntN(4) {
		first = append(first, pick(p.rng, p.model, p.model, p.script)(1))
	}
	return p.name(task{Rounds: slices.Concat([][]act{first}, p.rounds(0, 1, false, 0))})
}

func (p *planner) model(depth int) act {
	t := task{Rounds: p.rounds(0, 1, false, depth), Typed: pick(p.rng, 0, 0, 1, 2)}
	t.Detached = t.Typed == 0 && p.rng.IntN(3) == 0
	return p.child(t)
}

func (p *planner) script(depth int) act {
	return p.child(task{Script: true, Laps: p.rng.IntN(3) == 0, Rounds: p.rounds(1, 3, true, depth)})
}

func (p *planner) rounds(least, most int, ofScript bool, depth int) [][]act {
	rounds := make([][]act, least+p.rng.IntN(most-least+1))
	for i := range rounds {
		for range 1 + p.rng.IntN(3) {
			rounds[i] = append(rounds[i], p.act(ofScript, depth))
		}
	}
	return rounds
}

func (p *planner) act(ofScript bool, depth int) act {
	ops := []string{atomicClass, repeatable, keyed, unsafe, opAsk}
	if ofScript {
		ops = append(ops, keyed, unsafe, opSleep, opSignal, opSignal, opRace)
	}
	if depth > 0 {
		ops = append(ops, opChild, opChild)
	}
	a := act{Op: pick(p.rng, ops...)}
	switch {
	case a.Op == opChild && ofScript:
		a = p.model(depth - 1)
		a.Child.Detached = false
	case a.Op == opChild:
		a = pick(p.rng, p.model, p.model, p.script)(depth - 1)
	case a.Op == opRace && p.rng.IntN(2) == 0:
		a.Ms, a.Child = p.rng.IntN(40), p.name(task{})
	case a.Op == opSleep || a.Op == opRace || a.Op == opSignal && p.rng.IntN(3) == 0:
		a.Ms = 1 + p.rng.IntN(40)
	}
	return a
}
