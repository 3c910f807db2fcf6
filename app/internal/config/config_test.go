package config

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/seed-agents/seed-agents/schema/secrets"
)

func load(t *testing.T, args string, env map[string]string) (*Config, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	return Load(flags, func(name string) string { return env[name] })
}

func TestLimitsAreOnOnlyWhenPublic(t *testing.T) {
	for args, want := range map[string]Rates{
		"":                       {},
		"--rate-limit-account 5": {Account: 5},
		"--allow-accounts *":     publicRates,
		"--allow-accounts * --rate-limit-address 0": {Account: publicRates.Account, Webhook: publicRates.Webhook, Connections: publicRates.Connections},
	} {
		if c, err := load(t, args, nil); err != nil || c.Rates != want || (c.Quotas == publicQuotas) != c.Public() {
			t.Errorf("%q: got %+v, %v", args, c, err)
		}
	}
}

func TestBadSecuritySettingsNameTheirSource(t *testing.T) {
	for _, args := range []string{"--trusted-proxies caddy", "--proxy-header X-Real-IP:", "--proxy-header Forwarded", "--rate-limit-address=-1"} {
		if _, err := load(t, args, nil); err == nil || !strings.HasPrefix(err.Error(), args[:12]) {
			t.Errorf("%s: got %v", args, err)
		}
	}
	key := secrets.GenerateKey()
	c, err := load(t, "", map[string]string{masterKeyVariable: key, previousKeysVariable: key + ", " + key[:30]})
	if err == nil {
		_, err = c.LoadMasterKey(t.Context())
	}
	if err == nil || !strings.HasPrefix(err.Error(), previousKeysVariable+": key 2") || strings.Contains(err.Error(), key[:30]) {
		t.Errorf("a cut key gave %v", err)
	}
}
