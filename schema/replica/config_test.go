package replica

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

func TestURLs(t *testing.T) {
	for raw, want := range map[string]string{
		"s3://bucket/a/b/":                                        "s3://bucket/a/b",
		"s3://bucket.s3.eu-west-1.amazonaws.com/db":               "s3://bucket/db",
		"s3://bucket/db?endpoint=t3.storage.dev&region=auto":      "s3://bucket/db?endpoint=https://t3.storage.dev",
		"s3://bucket/db?endpoint=https://id.r2.example/":          "s3://bucket/db?endpoint=https://id.r2.example",
		"s3://bucket.localhost:9000/db":                           "s3://bucket/db?endpoint=http://localhost:9000",
		"s3://b/db?endpoint=localhost:9000&forcePathStyle=true\n": "s3://b/db?endpoint=http://localhost:9000",
		"file:///var/my%20backups/":                               "file:///var/my backups",
	} {
		if err := CheckURL(raw); err != nil || (Config{URL: raw}).String() != want {
			t.Errorf("%q is %s (%v), want %s", raw, Config{URL: raw}, err, want)
		}
	}
	for raw, want := range map[string]string{
		"/var/backup":                           "no scheme",
		"gs://bucket/db":                        `"gs" is not supported`,
		"https://bucket.example/db":             "?endpoint=",
		"s3://bucket":                           "needs a prefix",
		"s3:///db":                              "names no bucket",
		"s3://key:hunter2@bucket/db":            "must not hold credentials",
		"s3://key:hunter2/+@bucket/db":          "malformed",
		"s3://b/db?endpoint=http://a:hunter2@h": "without credentials",
		"s3://b/db?secret-access-key=hunter2":   "is not supported",
		"s3://b/db?skip-verify=hunter2":         "true or false",
		"file://relative/path":                  "three slashes",
	} {
		if err := CheckURL(raw); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v, want an error with %q and no secret", raw, err, want)
		}
	}
}

func TestURLFromEnv(t *testing.T) {
	env := map[string]string{"BUCKET_NAME": "my-app", "AWS_REGION": "auto"}
	getenv := func(name string) string { return env[name] }
	if got := URLFromEnv(getenv); got != "" {
		t.Fatalf("a bucket name alone named the replica %s", got)
	}
	env["AWS_ENDPOINT_URL_S3"] = "https://fly.storage.tigris.dev"
	loc, err := Config{URL: URLFromEnv(getenv)}.location()
	if err != nil || loc.String() != "s3://my-app/seed-agents?endpoint=https://fly.storage.tigris.dev" || loc.Region != "auto" {
		t.Fatalf("got %s in %s: %v", loc, loc.Region, err)
	}
}

func TestNewChecksTheConfig(t *testing.T) {
	dir := t.TempDir()
	for want, cfg := range map[string]Config{
		"at least 1s":          {DBPath: dir + "/db", LeaseTTL: time.Millisecond},
		"at least 1ms":         {DBPath: dir + "/db", Retention: -time.Hour},
		"path of the database": {},
		"cannot open a path":   {DBPath: dir + "/what?.db"},
	} {
		cfg.URL = "s3://bucket/db"
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	var logged bytes.Buffer
	cfg := Config{URL: "file://" + dir + "/backup", DBPath: dir + "/db", SecretAccessKey: "hunter2", Logger: slog.New(slog.NewJSONHandler(&logged, nil))}
	_, err := New(cfg)
	must(t, err)
	cfg.Logger.Info(fmt.Sprintf("%v %+v", cfg, &cfg), "config", cfg)
	if !strings.Contains(logged.String(), "inside the database's own folder") || strings.Contains(logged.String(), "hunter2") {
		t.Fatalf("logged: %s", &logged)
	}
}

func TestShippedFileHoldsTheDefaults(t *testing.T) {
	t.Setenv("SEED_AGENTS_REPLICA_URL", "s3://bucket/db?endpoint=http://localhost:9000")
	loaded := Config{DBPath: "agents.sqlite"}
	must(t, loaded.LoadFile("../../litestream.yml"))
	defaults, err := Config{DBPath: loaded.DBPath}.complete()
	must(t, err)
	if !reflect.DeepEqual(loaded.policy(), defaults.policy()) || loaded.SyncInterval != defaults.SyncInterval || loaded.String() != os.Getenv("SEED_AGENTS_REPLICA_URL") {
		t.Fatalf("loaded %s with %+v", loaded, loaded.policy())
	}
}

func load(t *testing.T, cfg *Config, text string) error {
	path := filepath.Join(t.TempDir(), "litestream.yml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return cfg.LoadFile(path)
}

func TestLoadFile(t *testing.T) {
	t.Setenv("THE_SECRET", "from-env")
	text := "\ufeff" + strings.ReplaceAll(`addr: ":9090"
secret-access-key: $THE_SECRET
region: auto
snapshot: {interval: 6h, retention: 48h}
dbs:
  - path: /other.db
    replica: {path: /elsewhere}
  - path: /data/agents.sqlite
    snapshot: {retention: 168h}
    replicas:
      - type: s3
        bucket: backups
        path: prod/agents
        endpoint: t3.storage.dev
        force-path-style: false
        access-key-id: key
        sync-interval: 10s
`, "\n", "\r\n")
	cfg := Config{DBPath: "/data/agents.sqlite"}
	must(t, load(t, &cfg, text))
	loc, err := cfg.location()
	if err != nil || loc.String() != "s3://backups/prod/agents?endpoint=https://t3.storage.dev" || loc.Region != "auto" || loc.PathStyle ||
		loc.AccessKeyID != "key" || loc.SecretAccessKey != "from-env" ||
		cfg.SyncInterval != 10*time.Second || cfg.SnapshotInterval != 6*time.Hour || cfg.Retention != 168*time.Hour {
		t.Fatalf("loaded %#v: %v", cfg, err)
	}
	flags := Config{DBPath: "/other.db", URL: "file:///from/a/flag"}
	if err := load(t, &flags, text); err != nil || flags.URL != "file:///from/a/flag" {
		t.Fatalf("the file overrode a flag: %s, %v", flags.URL, err)
	}
}

func TestLoadFileErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "dbs has no entry",
		"dbs:\n  - path: a\n\treplica:":       "line 2",
		"dbs: 7":                              "line 1",
		"\nsnapshot:\n  retention: 7d":        "line 3: expected a positive duration",
		"\nretention:\n  enabled: false":      "line 3: retention cannot be turned off",
		"dbs:\n  - path: a":                   "line 2: the database must have exactly one replica",
		"dbs:\n- replica:\n    url: $NOT_SET": "line 3: the replica has no url",
		"dbs:\n- replica:\n    url: gs://b/p": "line 3: the replica URL scheme",
		"dbs:\n- replica:\n    type: sftp":    "line 3: the replica type",
		"dbs:\n- replica:\n    url: s3://b/p\n    sse-customer-key: k": "line 3: sse-customer-key",
		strings.Repeat("#", maxConfigFile+1):                           "larger than",
	} {
		if err := load(t, &Config{DBPath: "a"}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want an error with %q", text, err, want)
		}
	}
}

func TestCABundleIsHonoured(t *testing.T) {
	s3 := fakes3.Start(t)
	plain, err := url.Parse(s3.Endpoint)
	must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(plain))
	defer secure.Close()
	h := newHost(t, strings.Replace(s3.URL("db"), s3.Endpoint, secure.URL, 1))
	if err := h.acquire(); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatalf("an unknown authority: %v", err)
	}
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	h.start().ack("secure")
	h.shutDown()
	expectReplica(t, h.cfg.URL, "secure:1")
}
