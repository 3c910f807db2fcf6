package mcptools

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
)

var (
	serverName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	headerName = regexp.MustCompile(`^[A-Za-z0-9-]+$`)
)

const (
	maxServerName = 32
	maxHeaderName = 256
)

// CheckName refuses what cannot name a server or a plug-in.
func CheckName(name string) error {
	if len(name) > maxServerName || !serverName.MatchString(name) {
		return fmt.Errorf("must be 1 to %d of a-z, 0-9, _ and -, and start with a letter or digit", maxServerName)
	}
	return nil
}

// CheckConfig refuses what cannot be sent. Its error starts with the field.
func CheckConfig(config api.McpServerConfig) error {
	if address, err := url.Parse(config.URL); err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("url must be an http or https URL")
	}
	for _, name := range slices.Sorted(maps.Keys(config.Headers)) {
		if err := checkHeaderName("headers", name); err != nil {
			return err
		}
		if !fitsHeader(config.Headers[name]) {
			return fmt.Errorf("headers.%s must not hold a line break or another control character", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.SecretRefs)) {
		if err := checkHeaderName("secretRefs", name); err != nil {
			return err
		}
	}
	return nil
}

// checkHeaderName does not quote the name, which may be a whole pasted header with its token.
func checkHeaderName(field, name string) error {
	if len(name) > maxHeaderName || !headerName.MatchString(name) {
		return fmt.Errorf("%s has a header name that is not 1 to %d letters, digits and -", field, maxHeaderName)
	}
	return nil
}

func fitsHeader(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}
