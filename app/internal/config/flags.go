package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags declares every setting on flags. They are hidden because Help lists
// them better.
func AddFlags(flags *pflag.FlagSet) {
	for _, s := range allSettings(&Config{}) {
		flags.String(s.name, "", s.help)
		flag := flags.Lookup(s.name)
		flag.Hidden = true
		if s.hint == "" {
			flag.NoOptDefVal = "true"
		}
	}
}

// JoinSwitches rewrites "--switch true" as "--switch=true". Switches take their
// value either way, or none.
func JoinSwitches(args []string) []string {
	joined := slices.Clone(args)
	for _, s := range allSettings(&Config{}) {
		at := slices.Index(joined, "--"+s.name)
		if s.hint != "" || at < 0 || at+1 == len(joined) {
			continue
		}
		if _, isValue := switchWords[strings.ToLower(joined[at+1])]; isValue {
			joined = slices.Replace(joined, at, at+2, joined[at]+"="+joined[at+1])
		}
	}
	return joined
}

// Load reads the settings from parsed flags and the environment.
func Load(flags *pflag.FlagSet, getenv func(string) string) (*Config, error) {
	c := &Config{MasterKey: MasterKey{Text: getenv(masterKeyVariable), PreviousText: getenv(previousKeysVariable)}}
	for _, s := range allSettings(c) {
		source, value := s.variableName(), strings.TrimSpace(getenv(s.variableName()))
		if flag := flags.Lookup(s.name); flag.Changed {
			if source, value = "--"+s.name, strings.TrimSpace(flag.Value.String()); value == "" || strings.HasPrefix(value, "--") {
				return nil, fmt.Errorf("%s needs a value", source)
			}
		}
		if value == "" {
			value = s.fallback
		}
		if value == "" {
			continue
		}
		if err := s.set(value); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	return c, c.complete(getenv)
}

func allSettings(c *Config) []setting {
	var all []setting
	for _, g := range groups(c) {
		all = append(all, g.settings...)
	}
	for _, name := range ignored {
		all = append(all, setting{name: name, hint: "VALUE", set: func(string) error {
			c.Ignored = append(c.Ignored, name)
			return nil
		}})
	}
	return all
}

// Help describes the settings, by group: those named, or else all.
func Help(only ...string) string {
	var help strings.Builder
	for _, g := range groups(&Config{}) {
		settings := slices.DeleteFunc(g.settings, func(s setting) bool { return len(only) > 0 && !slices.Contains(only, s.name) })
		if len(settings) == 0 {
			continue
		}
		fmt.Fprintf(&help, "\n%s:\n", g.title)
		for _, s := range settings {
			fmt.Fprintf(&help, "  %-33s %s", "--"+s.name+" "+s.hint, s.help)
			if s.fallback != "" {
				fmt.Fprintf(&help, " (default %s)", s.fallback)
			}
			if s.variable != "" {
				fmt.Fprintf(&help, " [%s]", s.variable)
			}
			help.WriteByte('\n')
		}
	}
	help.WriteString("\nEach of these has a variable: SEED_AGENTS_ and its name, as in SEED_AGENTS_DATA_DIR,\nor the one in brackets. A flag beats its variable.\n")
	return help.String()
}
