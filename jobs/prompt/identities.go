package prompt

import (
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

const namedIdentities = 16

// identities says as whom the run may publish.
func identities(q database.Reader, turn Turn) (string, error) {
	usable, err := secrets.UsableIdentities(q, turn.Agent.Account, turn.Agent.Definition, turn.Run.Spec.Config.Policy)
	if err != nil || len(usable) == 0 {
		return "", err
	}
	var names []string
	for _, identity := range usable[:min(len(usable), namedIdentities)] {
		names = append(names, fmt.Sprintf("%q hm://%s", identity.Label, identity.AccountID))
	}
	if len(usable) > namedIdentities {
		names = append(names, "more in ~/self")
	}
	if !tool.Granted(turn.Agent.Definition, tool.GrantPublish) {
		return strings.Join(names, ", ") + "; you have no grant to publish", nil
	}
	return "you publish as " + strings.Join(names, ", ") + "; ~/tools/write/documents and ~/tools/write/comments say how", nil
}
