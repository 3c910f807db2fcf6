package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/suggest"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// shortestPart keeps a short name that matches nothing from matching an id by chance.
	shortestPart = 4
	listedAtMost = 10
)

// A Named is something that a command's argument can refer to.
type Named struct {
	// ID is what a request takes, and Name what a person may call it.
	ID, Name string
	// Note tells it from others of its name.
	Note string
}

// SameName compares names whichever way their accents and spaces are encoded.
func SameName(a, b string) bool { return plainName(a) == plainName(b) }

func plainName(name string) string { return strings.Join(strings.Fields(norm.NFC.String(name)), " ") }

// Pick returns the id of the one thing that given refers to: by its id, its name, its
// name in another case, or the start or end of its id. Ids that were made at about
// the same time start alike, which is why the end counts too.
func Pick(kind, given string, among []Named) (string, error) {
	part := strings.Trim(given, "….")
	for _, refers := range []func(Named) bool{
		func(n Named) bool { return n.ID == given },
		func(n Named) bool { return SameName(n.Name, given) },
		func(n Named) bool { return strings.EqualFold(plainName(n.Name), plainName(given)) },
		func(n Named) bool {
			return n.ID != n.Name && len(part) >= shortestPart && (strings.HasPrefix(n.ID, part) || strings.HasSuffix(n.ID, part))
		},
	} {
		switch found := slices.DeleteFunc(slices.Clone(among), func(n Named) bool { return !refers(n) }); {
		case len(found) == 1:
			return found[0].ID, nil
		case len(found) > 1:
			return "", Ambiguous(kind, given, found)
		}
	}
	names := make([]string, len(among))
	for i, n := range among {
		names[i] = n.Name
	}
	return "", exit.Errorf(exit.NotFound, "there is no %s %q%s", kind, given, suggest.Hint(given, names))
}

// Ambiguous is the error for a name that refers to several things.
func Ambiguous(kind, given string, found []Named) error {
	var list strings.Builder
	for _, n := range found[:min(len(found), listedAtMost)] {
		fmt.Fprintf(&list, "\n  %s  %.80q  %s", n.ID, n.Name, n.Note)
	}
	return exit.Errorf(exit.BadInput, "%q matches %d of your %ss; give an id:%s", given, len(found), kind, &list)
}

// A Kind is a sort of thing that has names.
type Kind struct {
	Noun string
	// List returns the latest limit of them, or all for 0. Where things belong to
	// agents, an agent's id keeps the list to its own.
	List func(s *Server, agentID string, limit int) ([]Named, error)
	// wholeID matches an id that needs no list, which may be long or lack a public agent's things.
	wholeID *regexp.Regexp
}

// Find returns the id of what given refers to.
func (k Kind) Find(s *Server, agentID, given string) (string, error) {
	if k.wholeID != nil && k.wholeID.MatchString(given) {
		return given, nil
	}
	among, err := k.List(s, agentID, 0)
	if err != nil {
		return "", err
	}
	return Pick(k.Noun, given, among)
}

func describe[T any](items []T, name func(T) Named) []Named {
	named := make([]Named, len(items))
	for i, item := range items {
		named[i] = name(item)
	}
	return named
}

// listing is the List of a kind that one request gives whole.
func listing[R any](request api.Request[R], names func(*R) []Named) func(*Server, string, int) ([]Named, error) {
	return func(s *Server, _ string, _ int) ([]Named, error) {
		response, err := Call(s, request)
		if err != nil {
			return nil, err
		}
		return names(response), nil
	}
}
