package execute

import (
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/workspace"
	"github.com/seed-agents/seed-agents/schema/memory"
)

// remarks are the fields of an output that say where memory is not as the code left it.
type remarks struct {
	NotSaved       string               `json:"notSaved,omitempty"`
	Conflicts      []memory.Conflict    `json:"conflicts,omitempty"`
	ConflictsTotal int                  `json:"conflictsTotal,omitempty"`
	NotKept        []workspace.Omission `json:"notKept,omitempty"`
}

func remarksOn(report workspace.Report) remarks {
	r := remarks{Conflicts: report.Conflicts, ConflictsTotal: report.ConflictsTotal, NotKept: report.NotKept}
	if report.Unsaved != nil {
		r.NotSaved = "None of this call's changes to memory were saved: " + report.Unsaved.Error()
	}
	return r
}

// summarize adds to a label whatever about a call a person should see at a glance.
func summarize(label string, exitCode int, report workspace.Report) string {
	var facts []string
	if exitCode != 0 {
		facts = append(facts, fmt.Sprintf("exit %d", exitCode))
	}
	if report.Unsaved != nil {
		facts = append(facts, "changes not saved")
	}
	if report.ChangedTotal > 0 {
		facts = append(facts, counted(report.ChangedTotal, "file")+" changed")
	}
	if report.ConflictsTotal > 0 {
		facts = append(facts, counted(report.ConflictsTotal, "conflict"))
	}
	if facts == nil {
		return label
	}
	return label + " (" + strings.Join(facts, ", ") + ")"
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
