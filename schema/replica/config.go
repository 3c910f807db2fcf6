package replica

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// DefaultLeaseTTL is the lease time unless Config sets another.
const DefaultLeaseTTL = 30 * time.Second

const (
	minLeaseTTL = time.Second
	maxLevels   = 8
	// defaultPrefix is where URLFromEnv puts the replica in its bucket.
	defaultPrefix = "seed-agents"
)

// Config describes a database and its replica. A zero duration means the default.
type Config struct {
	// URL is s3://BUCKET/PREFIX or file:///FOLDER. An S3 URL takes the options
	// endpoint, region, force-path-style, skip-verify, storage-class and sse-kms-key-id.
	URL string
	// AccessKeyID and SecretAccessKey take the place of the AWS variables.
	AccessKeyID, SecretAccessKey string

	DBPath string
	// LeaseTTL is how long a silent holder keeps a standby waiting. At least 1 s.
	LeaseTTL time.Duration
	Logger   *slog.Logger

	// SyncInterval is how soon after Touch an upload starts. Default 1 s.
	SyncInterval time.Duration
	// IdleInterval is how often commits are uploaded without Touch or Sync. Default 10 min.
	IdleInterval time.Duration
	// Levels are the intervals at which files are merged into level 1, 2 and so
	// on. The first is also the precision of a restore to a time beyond
	// L0Retention. Default 30 s, 5 min and 1 h.
	Levels []time.Duration
	// L0Retention is how long single uploads are kept once merged. Default 5 min.
	L0Retention time.Duration
	// SnapshotInterval is the time between full copies. Default 24 h.
	SnapshotInterval time.Duration
	// Retention is how far back a restore can go, at the least. Default 24 h.
	Retention time.Duration
}

// URLFromEnv returns the replica named by the variables that `fly storage
// create` sets, or "" unless BUCKET_NAME and AWS_ENDPOINT_URL_S3 are both set.
func URLFromEnv(getenv func(string) string) string {
	bucket, endpoint := getenv("BUCKET_NAME"), getenv("AWS_ENDPOINT_URL_S3")
	if bucket == "" || endpoint == "" {
		return ""
	}
	query := url.Values{"endpoint": {endpoint}, "region": {cmp.Or(getenv("AWS_REGION"), "auto")}}
	return (&url.URL{Scheme: "s3", Host: bucket, Path: "/" + defaultPrefix, RawQuery: query.Encode()}).String()
}

// CheckURL says what is wrong with a replica URL, without contacting it.
func CheckURL(raw string) error {
	_, err := store.Parse(raw, os.Getenv)
	return err
}

// String names the replica in a form fit for logs. It also keeps %v from printing the keys.
func (c Config) String() string {
	loc, err := c.location()
	if err != nil {
		return "invalid replica URL"
	}
	return loc.String()
}

// LogValue keeps the keys out of structured logs.
func (c Config) LogValue() slog.Value { return slog.StringValue(c.String()) }

func (c Config) location() (store.Location, error) {
	loc, err := store.Parse(c.URL, os.Getenv)
	if c.AccessKeyID != "" && c.AccessKeyID != loc.AccessKeyID {
		loc.AccessKeyID, loc.SessionToken = c.AccessKeyID, ""
	}
	loc.SecretAccessKey = cmp.Or(c.SecretAccessKey, loc.SecretAccessKey)
	return loc, err
}

func (c Config) policy() history.Policy {
	return history.Policy{Levels: c.Levels, SnapshotInterval: c.SnapshotInterval, Retention: c.Retention, L0Retention: c.L0Retention}
}

// complete fills in defaults and checks everything but the URL.
func (c Config) complete() (_ Config, err error) {
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.LeaseTTL = cmp.Or(c.LeaseTTL, DefaultLeaseTTL)
	c.SyncInterval = cmp.Or(c.SyncInterval, time.Second)
	c.IdleInterval = cmp.Or(c.IdleInterval, 10*time.Minute)
	c.L0Retention = cmp.Or(c.L0Retention, 5*time.Minute)
	c.SnapshotInterval = cmp.Or(c.SnapshotInterval, 24*time.Hour)
	c.Retention = cmp.Or(c.Retention, 24*time.Hour)
	if len(c.Levels) == 0 {
		c.Levels = []time.Duration{30 * time.Second, 5 * time.Minute, time.Hour}
	}
	if c.LeaseTTL < minLeaseTTL {
		return c, fmt.Errorf("the lease time must be at least %s", minLeaseTTL)
	}
	if len(c.Levels) > maxLevels {
		return c, fmt.Errorf("a replica has at most %d levels", maxLevels)
	}
	for _, d := range append([]time.Duration{c.SyncInterval, c.IdleInterval, c.L0Retention, c.SnapshotInterval, c.Retention}, c.Levels...) {
		if d < time.Millisecond {
			return c, fmt.Errorf("the replica's intervals and retention times must be at least 1ms, not %s", d)
		}
	}
	if c.DBPath == "" {
		return c, errors.New("replication needs the path of the database")
	}
	if c.DBPath, err = filepath.Abs(c.DBPath); err != nil {
		return c, err
	}
	// SQLite keeps the WAL beside the file that a link points to.
	c.DBPath = realPath(c.DBPath)
	if strings.ContainsAny(c.DBPath, "?#%") {
		return c, fmt.Errorf("cannot replicate %s: Litestream cannot open a path with ?, # or %% in it", c.DBPath)
	}
	return c, nil
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

// within reports whether path is dir or below it.
func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
