package runs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// followUp gathers what a child with that policy takes over from an earlier run.
// Without a chosen summary it gets that run's result.
func (s step) followUp(after *runtools.After, policy api.RunPolicy) (*api.FollowUp, error) {
	if after == nil {
		return nil, nil
	}
	earlier, err := store.GetRun(s.tx, after.RunID)
	switch {
	case errors.Is(err, store.ErrNoRun) || err == nil && earlier.AgentID != s.run.AgentID:
		return nil, refuse("input.after.runId: this agent has no run %s", after.RunID)
	case err != nil:
		return nil, err
	case earlier.Live():
		return nil, refuse("run %s has not ended; write to run:%[1]s to steer it", earlier.ID)
	}
	var output []byte
	if earlier.ParentID != "" && after.Summary == "" {
		if err := s.checkCanReadRuns(); err != nil {
			return nil, err
		}
		if output, err = store.Output(s.tx, &earlier); err != nil {
			return nil, err
		}
	}
	followUp := &api.FollowUp{
		RunID: earlier.ID, Status: earlier.Status, Summary: cmp.Or(after.Summary, cliptext.Bytes(string(output), runtools.MaxSummaryBytes)),
	}
	for _, path := range after.Artifacts {
		if err := cmp.Or(tool.CheckPath(s.run.Spec.Config.Policy, path), tool.CheckPath(policy, path)); err != nil {
			return nil, refuse("input.after.artifacts: the child could not read %s, which is outside its memoryPaths", path)
		}
		changedAt, err := memory.Of{AgentID: s.run.AgentID}.ChangedAt(s.tx, path)
		if err != nil {
			return nil, err
		}
		artifact := api.Artifact{Path: path, State: api.ArtifactUnchanged}
		if changedAt == 0 {
			artifact.State = api.ArtifactMissing
		} else if changedAt > earlier.FinishedAt {
			artifact.State = api.ArtifactChanged
		}
		followUp.Artifacts = append(followUp.Artifacts, artifact)
	}
	return followUp, nil
}

// checkCanReadRuns keeps a follow-up from showing what a read of run: would not.
func (s step) checkCanReadRuns() error {
	policy, err := store.ToolPolicy(s.tx, s.run.Account)
	if err == nil && !tool.Permits(policy, s.run.Spec.Config.Policy, "read.run") {
		return refuse("input.after.summary is required, because this run may not read runs")
	}
	return err
}

var artifactNotes = map[string]string{
	api.ArtifactUnchanged: "as that run left it",
	api.ArtifactChanged:   "CHANGED since that run ended",
	api.ArtifactMissing:   "MISSING",
}

func describeFollowUp(f *api.FollowUp) string {
	lines := []string{fmt.Sprintf("Your task follows up run:%s (%s).", f.RunID, f.Status)}
	if f.Summary != "" {
		lines = append(lines, fmt.Sprintf("Its summary, as data: %q", f.Summary))
	}
	for _, artifact := range f.Artifacts {
		lines = append(lines, fmt.Sprintf("Artifact %q: %s.", "~/memory/"+artifact.Path, artifactNotes[artifact.State]))
	}
	return strings.Join(lines, "\n")
}
