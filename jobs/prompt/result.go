package prompt

import (
	"fmt"

	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// ResultLimit is how much of a tool's result the model reads unless it asks for more.
const ResultLimit = 8 << 10

// Excerpt is how the model reads a call's result of so many bytes, which is over
// ResultLimit. start must reach past that limit.
func Excerpt(callID, start string, size int64) string {
	shown := cliptext.Bytes(start, ResultLimit)
	return fmt.Sprintf("%s\n[Cut: you see %d of %d bytes. Read on at %s%s with options.offset %[2]d.]",
		shown, len(shown), size, verbs.ResultPrefix, callID)
}

// Remnant is Excerpt for a result whose rest could not be kept.
func Remnant(start string, size int64) string {
	shown := cliptext.Bytes(start, ResultLimit)
	return fmt.Sprintf("%s\n[Cut: you see %d of %d bytes. The rest did not fit in the account's storage quota.]", shown, len(shown), size)
}

func elisionNote(callID string) string {
	return "[Elided to save room. Read it again at " + verbs.ResultPrefix + callID + "]"
}
