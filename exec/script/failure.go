package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/seed-agents/seed-agents/exec/script/internal/quickjs"
)

// Reasons for which a runner halts the engine.
var (
	errNoFuel         = errors.New("out of fuel")
	errTooManyEffects = errors.New("too many effects")
	errTampered       = errors.New("ctx cannot work with the built-ins that the script replaced")
)

// halted describes a script that the engine stopped.
func (r *runner) halted(reason error) *Failure {
	f := &Failure{Code: CodeError, Message: "the script was stopped: " + reason.Error()}
	switch {
	case errors.Is(reason, errNoFuel):
		f.Code, f.Message = CodeFuel, fmt.Sprintf("the script computed for more than %v without awaiting a member of ctx", r.fuel)
	case errors.Is(reason, quickjs.ErrHeapFull):
		f.Code, f.Message = CodeMemory, fmt.Sprintf("the script needs more than %d MiB of memory", quickjs.HeapBytes>>20)
	case errors.Is(reason, quickjs.ErrStackFull):
		f.Code, f.Message = CodeStack, fmt.Sprintf("the script's calls, or a value or expression in it, nest too deeply for its %d MiB stack", quickjs.StackBytes>>20)
	case errors.Is(reason, errTooManyEffects):
		f.Code, f.Message = CodeJournalCap, fmt.Sprintf("the script issued more than %d effects, or %d MiB of them, without awaiting one", MaxStepEffects, MaxStepBytes>>20)
	}
	e := r.engine
	// No line of the script is running while a result is parsed, or the output written.
	return f.at(cmp.Or(e.Trace(e.Stack()...), e.Trace(e.Awaits.Pending()...), e.Trace(e.Awaits.LastExit)))
}

func (r *runner) deadlocked() *Failure {
	f := &Failure{Code: CodeDeadlock, Message: "the script awaits a promise that nothing can settle"}
	e := r.engine
	return f.at(cmp.Or(e.Trace(e.Awaits.Pending()...), e.Trace(e.Awaits.LastExit)))
}

// threw describes an uncaught exception. It has a rejection if it came from ctx.
func (r *runner) threw(exception, rejection []byte) *Failure {
	f := &Failure{}
	if json.Unmarshal(rejection, f) != nil || !r.codes[f.Code] || excess(f.Detail) != "" {
		f = &Failure{Code: CodeError}
	}
	var thrown struct{ Message, Stack string }
	if json.Unmarshal(exception, &thrown) != nil {
		thrown.Message = "the script threw a value that cannot be read"
	}
	f.Message = cut(thrown.Message, maxMessageBytes)
	stack := scriptFrames(thrown.Stack)
	if name, ok := strings.CutPrefix(f.Message, "ReferenceError: could not load module '"); ok {
		f.Message += ": a script cannot import anything"
		stack = cmp.Or(stack, r.importOf(strings.TrimSuffix(name, "'")))
	}
	return f.at(cmp.Or(stack, r.engine.Trace(r.engine.Awaits.LastExit)))
}

// importOf finds the frame of an import, for which QuickJS gives none.
func (r *runner) importOf(name string) string {
	statement, err := regexp.Compile(`\b(import|from)\W+` + regexp.QuoteMeta(name))
	if err != nil {
		return ""
	}
	found := statement.FindStringIndex(r.source)
	if found == nil {
		return ""
	}
	return fmt.Sprintf("    at %s:%d\n", quickjs.ScriptFile, 1+strings.Count(r.source[:found[0]], "\n"))
}

// scriptFrames leaves out the frames of the prelude and of built-in functions.
func scriptFrames(stack string) string {
	var kept strings.Builder
	for frame := range strings.Lines(stack) {
		if lineOf(frame) > 0 && kept.Len()+len(frame) <= maxMessageBytes {
			kept.WriteString(frame)
		}
	}
	return kept.String()
}

func lineOf(frames string) int {
	_, after, _ := strings.Cut(frames, quickjs.ScriptFile+":")
	line, _ := strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
	return line
}

func (f *Failure) at(stack string) *Failure {
	f.Stack, f.Line = strings.TrimRight(stack, "\n"), lineOf(stack)
	return f
}

// cut shortens text on a character boundary.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
