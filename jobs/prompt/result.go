package prompt

import (
	"fmt"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// resultLimit is how much of a tool's result the model reads. The log keeps all.
const resultLimit = 8 << 10

// Excerpt is a tool's result as the model reads it.
func Excerpt(result string) string {
	if len(result) <= resultLimit {
		return result
	}
	shown := cliptext.Bytes(result, resultLimit)
	return fmt.Sprintf("%s\n[Cut: you see %d of %d bytes. Read less at a time; a memory file takes options.offset.]",
		shown, len(shown), len(result))
}
