package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	maxProblems     = 16
	maxProblemBytes = 300
)

// Problems are the ways in which a value misses its schema, each as "$.path: message".
type Problems []string

func (p Problems) Error() string { return strings.Join(p, "; ") }

func problemsOf(root *jsonschema.ValidationError) (problems Problems) {
	printer := message.NewPrinter(language.English)
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			collect(cause)
		}
		if len(e.Causes) == 0 && len(problems) < maxProblems {
			problems = append(problems, cliptext.Bytes(pathOf(e.InstanceLocation)+": "+e.ErrorKind.LocalizedString(printer), maxProblemBytes))
		}
	}
	collect(root)
	slices.Sort(problems) // the validator visits properties in no fixed order
	return slices.Compact(problems)
}

func pathOf(location []string) string {
	var path strings.Builder
	path.WriteString("$")
	for _, step := range location {
		if _, err := strconv.Atoi(step); err == nil {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
	}
	return path.String()
}
