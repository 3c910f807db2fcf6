package replica

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const maxConfigFile = 1 << 20

// stockFile is the part of Litestream's configuration that applies here.
type stockFile struct {
	Defaults    replicaSettings `yaml:",inline"`
	Snapshot    snapshotSettings
	L0Retention duration `yaml:"l0-retention"`
	Levels      []struct{ Interval duration }
	Retention   struct{ Enabled located[*bool] }
	DBs         []located[stockDB] `yaml:"dbs"`
}

type stockDB struct {
	Path     string
	Snapshot snapshotSettings
	Replica  *located[stockReplica]
	Replicas []*located[stockReplica]
}

type snapshotSettings struct{ Interval, Retention duration }

type stockReplica struct {
	Settings        replicaSettings `yaml:",inline"`
	URL, Type, Path string
}

// replicaSettings may stand in a replica or, as defaults, at the top of the file.
type replicaSettings struct {
	SyncInterval             duration `yaml:"sync-interval"`
	AccessKeyID              string   `yaml:"access-key-id"`
	SecretAccessKey          string   `yaml:"secret-access-key"`
	Bucket, Region, Endpoint string
	ForcePathStyle           string `yaml:"force-path-style"`
	SkipVerify               string `yaml:"skip-verify"`
	StorageClass             string `yaml:"storage-class"`
	KMSKeyID                 string `yaml:"sse-kms-key-id"`

	// Encryption that is not supported is refused, since ignoring it would upload plain text.
	CustomerKey     string `yaml:"sse-customer-key"`
	CustomerKeyPath string `yaml:"sse-customer-key-path"`
	Age             struct{ Recipients []string }
}

// located is a value with its line number.
type located[T any] struct {
	value T
	line  int
}

func (l *located[T]) UnmarshalYAML(node *yaml.Node) error {
	l.line = node.Line
	return node.Decode(&l.value)
}

type duration time.Duration

func (d *duration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(node.Value)
	if err != nil || parsed <= 0 {
		return fmt.Errorf("line %d: expected a positive duration such as 30s, 5m or 24h", node.Line)
	}
	*d = duration(parsed)
	return nil
}

// LoadFile reads the replica, intervals and retention from a litestream.yml,
// expanding $VARIABLES as the stock program does. It fills only the fields that
// are still unset, so flags win. Of several databases it takes the one at
// DBPath. Settings for the stock program's own process are ignored.
func (c *Config) LoadFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the Litestream configuration: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxConfigFile+1))
	if err == nil && len(data) > maxConfigFile {
		err = errors.New("the file is larger than 1 MiB")
	}
	if err == nil {
		err = c.load(os.Expand(strings.TrimPrefix(string(data), "\ufeff"), stockVariable))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func stockVariable(name string) string {
	if name == "PID" {
		return strconv.Itoa(os.Getpid())
	}
	return os.Getenv(name)
}

func (c *Config) load(text string) error {
	var file stockFile
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return err
	}
	if enabled := file.Retention.Enabled; enabled.value != nil && !*enabled.value {
		return fmt.Errorf("line %d: retention cannot be turned off: set a long snapshot retention instead", enabled.line)
	}
	db, err := file.database(c.DBPath)
	if err != nil {
		return err
	}
	replicas := db.value.Replicas
	if db.value.Replica != nil {
		replicas = append(replicas, db.value.Replica)
	}
	if len(replicas) != 1 || replicas[0] == nil {
		return fmt.Errorf("line %d: the database must have exactly one replica", db.line)
	}
	replica, defaults := replicas[0].value, file.Defaults
	if c.URL == "" {
		if c.URL, err = replica.url(defaults); err != nil {
			return fmt.Errorf("line %d: %w", replicas[0].line, err)
		}
	}
	c.AccessKeyID = cmp.Or(c.AccessKeyID, replica.Settings.AccessKeyID, defaults.AccessKeyID)
	c.SecretAccessKey = cmp.Or(c.SecretAccessKey, replica.Settings.SecretAccessKey, defaults.SecretAccessKey)
	fill(&c.SyncInterval, replica.Settings.SyncInterval, defaults.SyncInterval)
	fill(&c.SnapshotInterval, db.value.Snapshot.Interval, file.Snapshot.Interval)
	fill(&c.Retention, db.value.Snapshot.Retention, file.Snapshot.Retention)
	fill(&c.L0Retention, file.L0Retention)
	if c.Levels == nil {
		for _, level := range file.Levels {
			c.Levels = append(c.Levels, time.Duration(level.Interval))
		}
	}
	return nil
}

func fill(field *time.Duration, values ...duration) {
	*field = cmp.Or(*field, time.Duration(cmp.Or(values...)))
}

func (f stockFile) database(dbPath string) (located[stockDB], error) {
	if len(f.DBs) == 1 {
		return f.DBs[0], nil
	}
	want, _ := filepath.Abs(dbPath)
	for _, db := range f.DBs {
		if path, _ := filepath.Abs(db.value.Path); realPath(path) == realPath(want) {
			return db, nil
		}
	}
	return located[stockDB]{}, fmt.Errorf("dbs has no entry for the database %s", dbPath)
}

// url folds a replica's separate settings into one URL.
func (r stockReplica) url(defaults replicaSettings) (string, error) {
	own := r.Settings
	if cmp.Or(own.CustomerKey, own.CustomerKeyPath, defaults.CustomerKey, defaults.CustomerKeyPath) != "" || len(own.Age.Recipients)+len(defaults.Age.Recipients) > 0 {
		return "", errors.New("sse-customer-key and age encryption are not supported: use sse-kms-key-id or the bucket's own encryption")
	}
	raw := r.URL
	switch {
	case raw != "":
	case r.Type == "s3":
		raw = (&url.URL{Scheme: "s3", Host: cmp.Or(own.Bucket, defaults.Bucket), Path: "/" + r.Path}).String()
	case r.Type != "" && r.Type != "file":
		return "", fmt.Errorf("the replica type %q is not supported: use s3 or file", r.Type)
	case r.Path != "":
		dir, err := filepath.Abs(r.Path)
		if err != nil {
			return "", err
		}
		raw = (&url.URL{Scheme: "file", Path: dir}).String()
	default:
		return "", errors.New("the replica has no url or path: is a variable that it uses unset?")
	}
	if err := CheckURL(raw); err != nil || !strings.HasPrefix(raw, "s3:") {
		return raw, err
	}
	raw, options, _ := strings.Cut(raw, "?")
	query, _ := url.ParseQuery(options) // CheckURL has parsed it.
	for name, value := range map[string]string{
		"endpoint":         cmp.Or(own.Endpoint, defaults.Endpoint),
		"region":           cmp.Or(own.Region, defaults.Region),
		"force-path-style": cmp.Or(own.ForcePathStyle, defaults.ForcePathStyle),
		"skip-verify":      cmp.Or(own.SkipVerify, defaults.SkipVerify),
		"storage-class":    cmp.Or(own.StorageClass, defaults.StorageClass),
		"sse-kms-key-id":   cmp.Or(own.KMSKeyID, defaults.KMSKeyID),
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if len(query) > 0 {
		raw += "?" + query.Encode()
	}
	return raw, CheckURL(raw)
}
