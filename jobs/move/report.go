// Package move takes accounts in and out: from a reference server's database, and between our servers as a file.
//
// Every source is first turned into a scratch database of our own format. One transaction then copies
// that into the target, so an import that fails or is killed adds nothing.
//
// Not for import outside this module.
package move

import (
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
)

// Report says what was moved, and what was not.
type Report struct {
	Accounts []string `json:"accounts"`
	// Counts are by what people call the things.
	Counts     map[string]int64 `json:"counts"`
	NotCarried []Loss           `json:"notCarried"`
}

// Loss is something that stayed behind, or that arrived changed.
type Loss struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

func newReport() *Report {
	return &Report{Accounts: []string{}, Counts: map[string]int64{}, NotCarried: []Loss{}}
}

func (r *Report) lose(what, format string, args ...any) {
	r.NotCarried = append(r.NotCarried, Loss{what, fmt.Sprintf(format, args...)})
}

// survey counts what a scratch database holds, and notes the work in it that cannot go on.
func (r *Report) survey(q database.Reader) error {
	for _, account := range r.Accounts {
		if err := moving.Count(q, account, r.Counts); err != nil {
			return err
		}
		roots, err := moving.WorkingTrees(q, account)
		if err != nil {
			return err
		}
		for _, id := range roots {
			r.lose("the rest of run "+id, "it was at work, so it arrives canceled")
		}
	}
	return nil
}
