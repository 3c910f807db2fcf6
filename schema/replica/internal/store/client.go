package store

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/feature/s3/manager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/benbjohnson/litestream"
)

// stallTimeout ends a request on which no byte has moved, however large it is.
const stallTimeout = 20 * time.Second

func openBucket(ctx context.Context, loc Location, opts Options) (*bucket, error) {
	creds, err := findCredentials(ctx, loc)
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(loc)
	if err != nil {
		return nil, err
	}
	options := s3.Options{
		Region:       cmp.Or(loc.Region, "us-east-1"),
		Credentials:  creds,
		UsePathStyle: loc.PathStyle,
		HTTPClient:   &sender{transport: transport, counter: opts.Counter},
		Retryer:      retry.NewStandard(retryBriefly),
		// Most stores other than AWS refuse trailing checksums, and LTX files carry their own.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
	if loc.Endpoint != "" {
		options.BaseEndpoint = &loc.Endpoint
	} else if loc.Region == "" {
		if options.Region, err = manager.GetBucketRegion(ctx, s3.New(options), loc.Bucket); err != nil {
			return nil, fmt.Errorf("find the bucket's region (add ?region= to the replica URL): %w", err)
		}
	}
	if litestream.IsTigrisEndpoint(loc.Endpoint) {
		// Without it Tigris may answer from a stale regional cache.
		options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue("X-Tigris-Consistent", "true"))
	}
	return &bucket{client: s3.New(options), loc: loc, guard: opts.Guard}, nil
}

// retryBriefly rides out a blip. Callers retry through outages themselves, so
// the SDK's retry quota, which an outage drains, is off.
func retryBriefly(o *retry.StandardOptions) {
	o.MaxAttempts = 3
	o.MaxBackoff = 200 * time.Millisecond
	o.RateLimiter = ratelimit.None
	o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{
		Codes: map[int]struct{}{http.StatusRequestTimeout: {}, http.StatusTooManyRequests: {}},
	})
}

func findCredentials(ctx context.Context, loc Location) (aws.CredentialsProvider, error) {
	if loc.AccessKeyID != "" && loc.SecretAccessKey != "" {
		return credentials.NewStaticCredentialsProvider(loc.AccessKeyID, loc.SecretAccessKey, loc.SessionToken), nil
	}
	var options []func(*config.LoadOptions) error
	if loc.Endpoint != "" {
		// An EC2 instance role means nothing to another store.
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("no credentials for the replica: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", err)
	}
	return cfg.Credentials, nil
}

func newTransport(loc Location) (*http.Transport, error) {
	tlsConfig := &tls.Config{InsecureSkipVerify: loc.SkipVerify}
	if loc.CABundle != "" {
		pem, err := os.ReadFile(loc.CABundle)
		if err != nil {
			return nil, fmt.Errorf("read AWS_CA_BUNDLE: %w", err)
		}
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("AWS_CA_BUNDLE (%s) holds no PEM certificate", loc.CABundle)
		}
	}
	dialer := &net.Dialer{Timeout: 5 * time.Second}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     stallTimeout * 3 / 4,
		DisableCompression:  true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return stallConn{conn}, nil
		},
	}, nil
}

type stallConn struct{ net.Conn }

func (c stallConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Read(p)
}

func (c stallConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}

// guardKey carries the guard in a request's context.
type guardKey struct{}

// sender sits below the SDK's retries and multipart uploads, so that it guards
// and counts each request that really leaves.
type sender struct {
	transport *http.Transport
	counter   *Counter
}

func (s *sender) Do(req *http.Request) (*http.Response, error) {
	if guard, ok := req.Context().Value(guardKey{}).(func() error); ok {
		if err := guard(); err != nil {
			return nil, err
		}
	}
	if s.counter != nil {
		switch query := req.URL.Query(); {
		case query.Has("list-type"):
			s.counter.add("LIST")
		case query.Has("delete"):
			s.counter.add("DELETE")
		default:
			s.counter.add(req.Method)
		}
	}
	return s.transport.RoundTrip(req)
}

// withContentMD5 adds the header that older stores demand of a batch delete.
func withContentMD5(o *s3.Options) {
	add := func(ctx context.Context, in middleware.BuildInput, next middleware.BuildHandler) (middleware.BuildOutput, middleware.Metadata, error) {
		req := in.Request.(*smithyhttp.Request)
		sum := md5.New()
		_, err := io.Copy(sum, req.GetStream())
		if err = errors.Join(err, req.RewindStream()); err != nil {
			return middleware.BuildOutput{}, middleware.Metadata{}, err
		}
		req.Header.Set("Content-MD5", base64.StdEncoding.EncodeToString(sum.Sum(nil)))
		return next.HandleBuild(ctx, in)
	}
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		return stack.Build.Add(middleware.BuildMiddlewareFunc("DeleteContentMD5", add), middleware.After)
	})
}
