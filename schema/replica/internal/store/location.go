package store

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/benbjohnson/litestream"
	lss3 "github.com/benbjohnson/litestream/s3"
)

// Location says where a replica is and how to reach it. Either Dir or Bucket is set.
type Location struct {
	Dir string

	Bucket, Prefix   string
	Endpoint, Region string
	PathStyle        bool
	SkipVerify       bool
	CABundle         string
	StorageClass     string
	KMSKeyID         string

	AccessKeyID, SecretAccessKey, SessionToken string
}

// String names the replica without credentials.
func (l Location) String() string {
	if l.Dir != "" {
		return "file://" + l.Dir
	}
	name := "s3://" + l.Bucket + "/" + l.Prefix
	if l.Endpoint != "" {
		name += "?endpoint=" + l.Endpoint
	}
	return name
}

const urlForms = "use s3://BUCKET/PREFIX or file:///FOLDER"

// Parse reads a replica URL and fills in what it leaves out from the usual AWS
// variables. Errors never repeat the URL, which may hold a pasted secret.
func Parse(raw string, getenv func(string) string) (Location, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return Location{}, errors.New("the replica URL is malformed: " + urlForms)
	}
	if u.User != nil {
		return Location{}, errors.New("the replica URL must not hold credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	switch u.Scheme {
	case "file":
		return parseFolder(u)
	case "s3":
		return parseBucket(u, getenv)
	case "":
		return Location{}, errors.New("the replica URL has no scheme: " + urlForms)
	case "http", "https":
		return Location{}, errors.New("the replica URL is a web address: use s3://BUCKET/PREFIX?endpoint=https://HOST")
	}
	return Location{}, fmt.Errorf("the replica URL scheme %q is not supported: %s", u.Scheme, urlForms)
}

func parseFolder(u *url.URL) (Location, error) {
	if (u.Host != "" && u.Host != "localhost") || !filepath.IsAbs(u.Path) {
		return Location{}, errors.New("a file replica needs an absolute path, with three slashes: file:///FOLDER")
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return Location{}, errors.New("a file replica URL takes no options: write ? as %3F and # as %23")
	}
	return Location{Dir: filepath.Clean(u.Path)}, nil
}

func parseBucket(u *url.URL, getenv func(string) string) (Location, error) {
	loc := Location{Prefix: strings.Trim(path.Clean("/"+u.Path), "/"), CABundle: getenv("AWS_CA_BUNDLE")}
	loc.Bucket, loc.Region, loc.Endpoint, loc.PathStyle = lss3.ParseHost(u.Host)
	if loc.Bucket == "" {
		return Location{}, errors.New("the replica URL names no bucket: use s3://BUCKET/PREFIX, and ?endpoint=URL for a store other than AWS")
	}
	if loc.Prefix == "" {
		return Location{}, fmt.Errorf("the replica URL needs a prefix after the bucket, such as s3://%s/seed-agents", loc.Bucket)
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return Location{}, errors.New("the replica URL's options are malformed: write them as ?name=value&name=value")
	}
	endpoint := query.Get("endpoint")
	if loc.Endpoint == "" {
		endpoint = cmp.Or(endpoint, getenv("LITESTREAM_S3_ENDPOINT"), getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
	}
	if endpoint != "" {
		loc.Endpoint, loc.PathStyle = endpoint, true
	}
	if loc.Endpoint, err = cleanEndpoint(loc.Endpoint); err != nil {
		return Location{}, err
	}
	for name := range query {
		if err := loc.setOption(name, query.Get(name)); err != nil {
			return Location{}, err
		}
	}
	loc.Region = cmp.Or(loc.Region, getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	loc.AccessKeyID = cmp.Or(getenv("AWS_ACCESS_KEY_ID"), getenv("LITESTREAM_ACCESS_KEY_ID"))
	loc.SecretAccessKey = cmp.Or(getenv("AWS_SECRET_ACCESS_KEY"), getenv("LITESTREAM_SECRET_ACCESS_KEY"))
	loc.SessionToken = getenv("AWS_SESSION_TOKEN")
	return loc, nil
}

func cleanEndpoint(endpoint string) (string, error) {
	if endpoint == "" {
		return "", nil
	}
	if !strings.Contains(endpoint, "://") {
		endpoint, _ = litestream.EnsureEndpointScheme(endpoint)
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New("the replica's endpoint must be an http or https address without credentials, such as https://t3.storage.dev")
	}
	return strings.TrimRight(endpoint, "/"), nil
}

// setOption accepts both of Litestream's spellings, force-path-style and forcePathStyle.
func (l *Location) setOption(name, value string) (err error) {
	switch strings.ToLower(strings.ReplaceAll(name, "-", "")) {
	case "endpoint": // Read first, since it sets the default of force-path-style.
	case "region":
		l.Region = cmp.Or(value, l.Region)
	case "forcepathstyle":
		l.PathStyle, err = strconv.ParseBool(value)
	case "skipverify":
		l.SkipVerify, err = strconv.ParseBool(value)
	case "storageclass":
		l.StorageClass = value
	case "ssekmskeyid":
		l.KMSKeyID = value
	default:
		return fmt.Errorf("the replica option %q is not supported: use endpoint, region, force-path-style, skip-verify, storage-class or sse-kms-key-id", name)
	}
	if err != nil {
		return fmt.Errorf("the replica option %q must be true or false", name)
	}
	return nil
}
