// Package suggest finds what a mistyped word was meant to be.
package suggest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const longestWord = 256

// Closest returns the option that word is most likely a slip for, or "". It ignores
// case and punctuation, and failing a near spelling takes an option that holds word.
func Closest(word string, options []string) (closest string) {
	if word = letters(word); word == "" || len(word) > longestWord {
		return ""
	}
	least := min(1+len(word)/4, 3) + 1
	for _, option := range options {
		if distance := levenshtein.ComputeDistance(word, letters(option)); distance < least {
			closest, least = option, distance
		}
	}
	if at := slices.IndexFunc(options, func(option string) bool { return strings.HasPrefix(letters(option), word) }); at >= 0 && least > 1 && len(word) > 2 {
		return options[at]
	}
	for _, holds := range []func(string, string) bool{strings.HasSuffix, strings.Contains} {
		for _, option := range options {
			if closest == "" && len(word) > 2 && holds(letters(option), word) {
				closest = option
			}
		}
	}
	return closest
}

func letters(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// Hint is the end of a message that offers the closest option, or "" without one.
func Hint(word string, options []string) string { return offer(Closest(word, options)) }

// OrList is Hint, but lists the options when none is close.
func OrList(word string, options []string) string {
	if hint := Hint(word, options); hint != "" || len(options) == 0 {
		return hint
	}
	return "; use one of " + strings.Join(options, ", ")
}

func offer(option string) string {
	if option == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", option)
}

// Command is Hint for the subcommands of parent. It also knows each one's SuggestFor,
// and finds a command that is one level further down.
func Command(parent *cobra.Command, word string) string {
	var names, below []string
	for _, command := range parent.Commands() {
		if slices.Contains(command.SuggestFor, word) {
			return offer(command.Name())
		}
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
		if slices.ContainsFunc(command.Commands(), func(child *cobra.Command) bool { return child.Name() == word }) {
			below = append(below, command.Name()+" "+word)
		}
	}
	if len(below) == 1 {
		return offer(below[0])
	}
	return Hint(word, names)
}

// Flag adds a hint to an error about an unknown flag of command. If the flag
// follows a mistyped subcommand, that is the error.
func Flag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if words := command.Flags().Args(); len(words) > 0 && command.HasSubCommands() {
		return fmt.Errorf("unknown command %q%s", words[0], Command(command, words[0]))
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	word := unknown.GetSpecifiedShortnames() // all of -json
	if word == "" {
		word = unknown.GetSpecifiedName()
	}
	return fmt.Errorf("%w%s", err, Hint(word, names))
}
