package script

import (
	"fmt"
	"time"
)

// The limits on what enters and leaves a script. Those on its heap and stack are the engine's.
const (
	MaxSourceBytes = 256 << 10
	// MaxValueBytes and MaxValueDepth bound a value as JSON. The depth leaves room, within the
	// wire's limit, for the records that carry a value to clients.
	MaxValueBytes = 8 << 20
	MaxValueDepth = 128
	// MaxStepEffects and MaxStepBytes bound the effects of one Step.
	MaxStepEffects = 10_000
	MaxStepBytes   = 16 << 20
)

const (
	// fuel is the CPU time that one Step may take.
	fuel = 2 * time.Second
	// patience is how long the server waits for a child's answer. It is far above fuel, since
	// a child runs at low priority on a machine that may be busy.
	patience = 3 * time.Minute
	// linger is how long a child without a script is kept.
	linger = 15 * time.Second
	// maxStepProgress is the number of progress reports after which each replaces the last.
	maxStepProgress = 1000
	// maxMessageBytes bounds a Failure's message, and its stack.
	maxMessageBytes = 8 << 10
)

// excess says how a JSON value is past the limits, to follow its name, or returns "".
func excess(value []byte) string {
	if len(value) > MaxValueBytes {
		return fmt.Sprintf("has %d bytes as JSON, and the limit is %d MiB", len(value), MaxValueBytes>>20)
	}
	if Depth(value) > MaxValueDepth {
		return fmt.Sprintf("is nested more than %d deep", MaxValueDepth)
	}
	return ""
}

// Depth returns how deeply a JSON value is nested.
func Depth(value []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		}
	}
	return deepest
}
