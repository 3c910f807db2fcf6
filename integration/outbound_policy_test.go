package integration

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestOutboundPolicyDecidesAnOwnersProvider(t *testing.T) {
	t.Parallel()
	// In args, FIRST and SECOND stand for the addresses of two providers on loopback.
	for name, c := range map[string]struct {
		args string
		// first and second are the flag that the refusal names, or "" for none.
		first, second string
	}{
		"public":       {"--allow-accounts *", "--allow-private-hosts", "--allow-private-hosts"},
		"one listed":   {"--allow-accounts * --allow-private-hosts FIRST", "", "--allow-private-hosts"},
		"allow list":   {"--outbound-allow FIRST", "", "--outbound-allow"},
		"deny list":    {"--allow-accounts * --allow-private-network --outbound-deny SECOND", "", "--outbound-deny"},
		"only narrows": {"--allow-accounts * --outbound-allow FIRST", "--allow-private-hosts", "--outbound-allow"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := startModel(t, echo), startModel(t, echo)
			host := func(address string) string {
				parsed, err := url.Parse(address)
				check(t, err)
				return parsed.Host
			}
			server := startServer(t, strings.Fields(strings.NewReplacer("FIRST", host(first.URL), "SECOND", host(second.URL)).Replace(c.args))...)
			wantReach(newChat(t, server, first), c.first)
			wantReach(newChat(t, server, second), c.second)
		})
	}
}

func wantReach(c *chat, refusedBy string) {
	c.t.Helper()
	err := receive(c.t, begin(c.user, c.message("hi"))).err
	if refusedBy == "" {
		check(c.t, err)
		c.wantLog("user: hi", "assistant: echo: hi")
	} else if !strings.Contains(fmt.Sprint(err), refusedBy) || c.model.Connections() > 0 {
		c.t.Errorf("after %d connections got %v, want a refusal that names %s", c.model.Connections(), err, refusedBy)
	}
}
