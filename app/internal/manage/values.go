package manage

import (
	"net/url"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// jsonValue reads JSON from the command line. Empty text is no value.
func jsonValue(what, text string) (dagcbor.Raw, error) {
	if text == "" {
		return nil, nil
	}
	value, err := dagcbor.FromJSON([]byte(text))
	if err != nil {
		return nil, exit.Usagef("%s must be JSON: %w", what, err)
	}
	return value, nil
}

// rawText shows a value as JSON, and none as nothing.
func rawText(value dagcbor.Raw, indent string) string {
	if value.IsZero() {
		return ""
	}
	text, err := display.JSON(value, indent)
	if err != nil {
		return "(" + err.Error() + ")"
	}
	return text
}

func nonZero[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return display.Count(n)
}

func checkWebURL(what, address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return exit.Usagef("%s must start with http:// or https:// and a host", what)
	}
	return nil
}
