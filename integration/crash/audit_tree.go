package crash

import (
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

// treeAudit is a tree with its runs as they ended.
type treeAudit struct {
	*tree
	runs []api.RunInfo
	byID map[string]api.RunInfo
	// unclaimed holds, by task, the runs that the audit has yet to come to.
	unclaimed map[string][]api.RunInfo
}

func (tr *tree) audit() {
	// A wipe may have taken the tree back to a wait.
	t := &treeAudit{tree: tr, runs: tr.tend(), byID: map[string]api.RunInfo{}, unclaimed: map[string][]api.RunInfo{}}
	for _, run := range t.runs {
		id, _, _ := strings.Cut(run.Title, " ")
		t.byID[run.ID], t.unclaimed[id] = run, append(t.unclaimed[id], run)
	}
	t.auditTask(tr.root, false)
	for id := range t.unclaimed {
		t.violate(ruleLog, "the tree %s has the run %s, which nobody asked for", t.name, id)
	}
	t.auditCancels()
	if len(t.runs) == 0 {
		t.missing(t.posted, "the tree %s", t.name)
		return
	}
	t.count("trees", 1)
	if roots := read(t.actor, &api.ListRuns{SessionID: t.id}); roots != nil {
		t.repeated(len(roots.Runs), true, t.posted, "the root of "+t.name)
	}
	if root := read(t.actor, &api.GetRun{RunID: t.rootID}); root != nil {
		t.auditTotals(root)
		t.auditBudget(root.Budget)
	}
}

// isUnder reports whether run or one of its ancestors matches.
func (t *treeAudit) isUnder(run api.RunInfo, match func(api.RunInfo) bool) bool {
	for ; run.ID != ""; run = t.byID[run.ParentRunID] {
		if match(run) {
			return true
		}
	}
	return false
}

func (t *treeAudit) auditEnd(run api.RunInfo, racing bool) {
	kind := "model children"
	if run.Kind == api.RunKindWorkflow {
		kind = "scripts"
	} else if run.ParentRunID == "" {
		kind = "roots"
	}
	endsItsChildren := func(above api.RunInfo) bool {
		_, canceled := t.cancels[above.ID]
		return canceled || above.Status == api.RunFailed
	}
	switch {
	case run.Status == api.RunSucceeded, run.Status == api.RunCanceled && (racing || t.isUnder(run, endsItsChildren)):
		t.count(kind+" "+run.Status, 1)
	case run.Status == api.RunFailed && byCrashGuard(run.Error.Message) && t.deathsDuring(run) >= guardDeaths:
		t.count("tree runs ended by the crash guard", 1)
	default:
		t.violate(ruleLog, "the run %s of %.40q is %s for no reason: %+v", run.ID, run.Title, run.Status, run.Error)
	}
}

// auditCancels checks that an acknowledged cancellation ended a run, and left none below it going.
func (t *treeAudit) auditCancels() {
	for id, word := range t.cancels {
		ended, outlived := false, false
		for _, run := range t.runs {
			if t.isUnder(run, func(above api.RunInfo) bool { return above.ID == id }) {
				ended = ended || run.Status == api.RunCanceled
				outlived = outlived || run.FinishedAt > word.at.UnixMilli()
			}
		}
		if ended {
			t.count("cancellations of a run", 1)
		}
		if !ended || outlived {
			t.missing(word, "the cancellation of run %s in %s", id, t.name)
		}
	}
}

// auditTotals checks that each child and each token has been counted once.
func (t *treeAudit) auditTotals(root *api.GetRunResponse) {
	var children, tokens int64
	for _, run := range t.runs[1:] {
		if run.ContinuedFromRunID == "" {
			children++
		}
		if run.Usage != nil {
			tokens += run.Usage.Total
		}
	}
	var below api.ChildUsage
	if usage := root.Run.Usage; usage != nil && usage.Children != nil {
		below = *usage.Children
	}
	if root.Budget.Used.Children != children || below.Runs != len(t.runs)-1 || below.Total != tokens {
		t.violate(ruleBudget, "the tree %s has %d children in %d runs that used %d tokens, and its root counts %d, %d and %d",
			t.name, children, len(t.runs)-1, tokens, root.Budget.Used.Children, below.Runs, below.Total)
	}
}

func (t *treeAudit) auditBudget(budget api.BudgetStatus) {
	if !t.capped {
		return
	}
	granted := int((budget.Limits.MaxTokens - tokenCap) / tokenGrant)
	t.count("budget grants", granted)
	binding := slices.DeleteFunc(slices.Clone(t.grants), func(word ack) bool { return !t.binds(word) })
	switch {
	case granted < len(binding):
		t.violate(ruleLost, "%d of the %d acknowledged grants to %s", len(binding)-granted, len(binding), t.name)
	case granted > len(t.grants)+t.unsureGrants:
		t.violate(ruleDoubled, "the tree %s has %d grants, of at most %d sent", t.name, granted, len(t.grants)+t.unsureGrants)
	}
	if budget.Used.Tokens > budget.Limits.MaxTokens {
		t.violate(ruleBudget, "the tree %s used %d tokens of %d", t.name, budget.Used.Tokens, budget.Limits.MaxTokens)
	}
	// A request to a model does not wait for the replica, so a wipe can take its charge.
	if t.wasWiped() {
		return
	}
	t.count("trees checked against the provider's bill", 1)
	if billed := t.player.bill(t.name).Load(); billed > budget.Used.Tokens {
		t.violate(ruleBudget, "the provider billed %s for %d tokens, and the server counted %d", t.name, billed, budget.Used.Tokens)
	}
}

func (t *treeAudit) wasWiped() bool {
	var ended int64
	for _, run := range t.runs {
		ended = max(ended, run.FinishedAt)
	}
	return slices.ContainsFunc(t.machines, func(m *machine) bool { return m.wipedAt.After(t.began) && m.wipedAt.Before(time.UnixMilli(ended)) })
}
