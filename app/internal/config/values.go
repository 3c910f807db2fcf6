package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/seed-agents/seed-agents/app/internal/throttle"
	"github.com/seed-agents/seed-agents/wire/netguard"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// Accounts says who may use a public server.
type Accounts struct {
	Anyone bool
	Listed map[string]bool
}

// Allows reports whether account may sign actions. A local server, which has no
// list, allows all.
func (a Accounts) Allows(account string) bool {
	return a.Anyone || len(a.Listed) == 0 || a.Listed[account]
}

func (a *Accounts) parse(value string) error {
	entries := splitList(value)
	if len(entries) == 0 {
		return errors.New("must list account ids, or be *")
	}
	a.Listed = map[string]bool{}
	for _, entry := range entries {
		if entry == "*" {
			a.Anyone = true
			continue
		}
		account, err := principal.Parse(strings.TrimPrefix(entry, "hm://"))
		if err != nil {
			return fmt.Errorf("has %q, which is not an account id (z6Mk…) or *", entry)
		}
		a.Listed[account.String()] = true
	}
	return nil
}

func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func text(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func number(field *int, least, most int) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < least || *field > most {
			return fmt.Errorf("must be a whole number from %d to %d, not %q", least, most, value)
		}
		return nil
	}
}

// limit is a number for which 0 means no limit. It starts as unset.
func limit(field *int) func(string) error {
	*field = unset
	return number(field, 0, 1<<30)
}

func duration(field *time.Duration, unit time.Duration, least, most int) func(string) error {
	return func(value string) error {
		var count int
		err := number(&count, least, most)(value)
		*field = time.Duration(count) * unit
		return err
	}
}

func choice[T ~string](field *T, choices ...T) func(string) error {
	return func(value string) error {
		if *field = T(strings.ToLower(value)); !slices.Contains(choices, *field) {
			return fmt.Errorf("must be one of %v, not %q", choices, value)
		}
		return nil
	}
}

var switchWords = map[string]bool{
	"1": true, "true": true, "yes": true, "on": true,
	"0": false, "false": false, "no": false, "off": false,
}

func onOff(field *bool) func(string) error {
	return func(value string) error {
		var known bool
		if *field, known = switchWords[strings.ToLower(value)]; !known {
			return fmt.Errorf("must be true or false, not %q", value)
		}
		return nil
	}
}

func logLevel(field *slog.Level) func(string) error {
	return func(value string) error {
		var name string
		if err := choice(&name, "debug", "info", "warn", "error")(value); err != nil {
			return err
		}
		return field.UnmarshalText([]byte(name))
	}
}

func webURL(field *string) func(string) error {
	return func(value string) error {
		parsed, err := url.Parse(value)
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return fmt.Errorf("must be an http or https URL, not %q", value)
		}
		*field = strings.TrimRight(value, "/")
		return nil
	}
}

func hostList(field *netguard.HostList) func(string) error {
	return func(value string) (err error) {
		*field, err = netguard.ParseHostList(value)
		return err
	}
}

func addressRanges(field *[]netip.Prefix) func(string) error {
	return func(value string) (err error) {
		*field, err = throttle.ParseRanges(splitList(value))
		return err
	}
}

var headerName = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

func addressHeader(field *string) func(string) error {
	return func(value string) error {
		if *field = value; !headerName.MatchString(value) || strings.EqualFold(value, "Forwarded") {
			return fmt.Errorf("must name a header that holds bare addresses, such as X-Forwarded-For, not %q", value)
		}
		return nil
	}
}
