package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/seed-agents/seed-agents/schema/secrets"
)

// loadLine reads a command line in which NAME=value words are the environment.
func loadLine(words ...string) (*Config, error) {
	var args []string
	env := map[string]string{}
	for _, word := range words {
		if name, value, _ := strings.Cut(word, "="); strings.HasPrefix(name, "SEED_AGENTS_") {
			env[name] = value
		} else {
			args = append(args, word)
		}
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(JoinSwitches(args)); err != nil || flags.NArg() > 0 {
		return nil, errors.Join(err, errors.New("unparsed: "+strings.Join(flags.Args(), " ")))
	}
	return Load(flags, func(name string) string { return env[name] })
}

func TestSettingsAndTheirDefaults(t *testing.T) {
	for line, holds := range map[string]func(*Config) bool{
		"": func(c *Config) bool {
			return c.Hostname == "127.0.0.1" && c.Port == 3050 && c.DBPath == "data/agents.sqlite" && c.GatewayURL == "https://hyper.media" &&
				c.MaxModelRuns == 256 && c.GenerateTitles && c.Durability == DurabilityLocal && c.Quotas == Quotas{} && c.Outbound.Local
		},
		"SEED_AGENTS_HTTP_PORT=1":                      func(c *Config) bool { return c.Port == 1 },
		"SEED_AGENTS_HTTP_PORT=":                       func(c *Config) bool { return c.Port == 3050 },
		"SEED_AGENTS_HTTP_PORT=bad --server-port 2":    func(c *Config) bool { return c.Port == 2 },
		"SEED_AGENTS_DATA_DIR=/d":                      func(c *Config) bool { return c.DBPath == "/d/agents.sqlite" },
		"--hm-server-url=http://site.test/":            func(c *Config) bool { return c.GatewayURL == "http://site.test" },
		"--hold":                                       func(c *Config) bool { return c.Hold },
		"--hold YES --session-title-generation off":    func(c *Config) bool { return c.Hold && !c.GenerateTitles },
		"--hold --server-port 1":                       func(c *Config) bool { return c.Hold && c.Port == 1 },
		"SEED_AGENTS_HOLD=on --hold=0":                 func(c *Config) bool { return !c.Hold },
		"--exec-dns 2 SEED_AGENTS_RETENTION=report":    func(c *Config) bool { return len(c.Ignored) == 2 },
		"--server-hostname=::1":                        func(c *Config) bool { return !c.Public() },
		"--replica-url=file:///r":                      func(c *Config) bool { return c.Durability == DurabilityReplica },
		"SEED_AGENTS_REPLICA_URL=x --replica-url=none": func(c *Config) bool { return c.Replica.URL == "" },
		"--allow-accounts=* --quota-agents=0": func(c *Config) bool {
			return c.Hostname == "0.0.0.0" && c.Quotas.Agents == 0 && c.Quotas.Runs > 0 && !c.Outbound.Local
		},
	} {
		if c, err := loadLine(strings.Fields(line)...); err != nil || !holds(c) {
			t.Errorf("%q gives %+v (%v)", line, c, err)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"--server-port=65536":                          "--server-port: must be a whole number",
		"SEED_AGENTS_HTTP_PORT=1.5":                    "SEED_AGENTS_HTTP_PORT: must be a whole number",
		"--exec-cpus=":                                 "--exec-cpus needs a value",
		"--hold=maybe":                                 "--hold: must be true or false",
		"--log-level=loud":                             "--log-level",
		"--hm-server-url=site.test":                    "http or https",
		"--quota-agents=-1":                            "--quota-agents",
		"--allow-accounts=,":                           "--allow-accounts",
		"--server-hostname=::":                         "--allow-accounts",
		"--server-hostname=localhost.test":             "--allow-accounts",
		"--durability=replica":                         "needs --replica-url",
		"--replica-url=ftp://r":                        "s3://",
		"SEED_AGENTS_MASTER_KEY=k --master-key-file=f": "one way only",
	} {
		if _, err := loadLine(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", line, err, want)
		}
	}
}

func TestEachSourceOfTheMasterKey(t *testing.T) {
	dir, text := t.TempDir(), secrets.GenerateKey()
	file := filepath.Join(dir, "master.key")
	want, err := secrets.ParseKey(text)
	if err := errors.Join(err, os.WriteFile(file, []byte(text+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, source := range []struct{ setting, failure string }{
		{"SEED_AGENTS_MASTER_KEY=" + text, ""},
		{"--master-key-file=" + file, ""},
		{"--master-key-command=echo " + text, ""},
		{"--data-dir=" + dir, ""},
		{"--log-level=info", ErrNoMasterKey.Error()},
		{"--master-key-file=" + file + ".absent", "no such file"},
		{"--master-key-command=echo " + text + "; exit 3", "exit status 3"},
		{"--master-key-command=true", "32 bytes"},
		{"--replica-url=file:///r", "keygen"},
	} {
		c, err := loadLine("SEED_AGENTS_DATA_DIR="+t.TempDir(), source.setting)
		if err != nil {
			t.Fatal(err)
		}
		key, err := c.LoadMasterKey(t.Context())
		if source.failure == "" && key.ID != want.ID || source.failure != "" && (err == nil || !strings.Contains(err.Error(), source.failure)) {
			t.Errorf("%s gives key %q (%v), want failure %q", source.setting, key.ID, err, source.failure)
		}
	}
}
