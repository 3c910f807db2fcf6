package prompt

import (
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestACountIsTrustedOnlyForTheViewThatItCounted(t *testing.T) {
	const fixed, counted, bytes = 1000, 300, 5000
	added := []entry{{Message: llm.Message{Role: llm.RoleTool, CallID: "a", Text: strings.Repeat("<", 1000)}}}
	past := history{rounds: 2, ceiling: bytes, size: size{Model: "m", Tokens: counted, Fixed: fixed}}
	d := Draft{past: past, added: roundBody{Messages: added}}
	d.round.Number = 3
	if got := d.Ceiling("m", fixed); got < counted+1000 || got >= bytes {
		t.Errorf("with the same view, the ceiling is %d", got)
	}
	// A result without its call is sent in a frame, which makes it longer.
	d.past.view.Dropped = 2
	if got, least := d.Ceiling("m", fixed), int64(fixed+bytes+1000*len(escapedBracket)); got < least {
		t.Errorf("with a new view, the ceiling is %d, under the request's %d bytes", got, least)
	}
}
