package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/feature/s3/manager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	lss3 "github.com/benbjohnson/litestream/s3"
	"github.com/superfly/ltx"
)

const partSize = 16 << 20

// bucket is an s3:// replica.
type bucket struct {
	client *s3.Client
	loc    Location
	guard  func() error
}

func (s *bucket) key(name string) *string { return aws.String(s.loc.Prefix + "/" + name) }

func (s *bucket) fileKey(f File) *string { return s.key(fmt.Sprintf("%04x/%s", f.Level, f.Name())) }

func (s *bucket) List(ctx context.Context) ([]File, error) {
	var files []File
	prefix := s.key("000")
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &s.loc.Bucket, Prefix: prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain(err)
		}
		for _, object := range page.Contents {
			dir, name, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), *prefix), "/")
			level, levelErr := strconv.Atoi(dir)
			first, last, nameErr := ltx.ParseFilename(name)
			if len(dir) == 1 && levelErr == nil && nameErr == nil {
				files = append(files, File{Level: level, Min: first, Max: last, Size: aws.ToInt64(object.Size), Time: aws.ToTime(object.LastModified)})
			}
		}
	}
	return files, nil
}

func (s *bucket) get(ctx context.Context, key *string, limit int64) (*s3.GetObjectOutput, error) {
	input := &s3.GetObjectInput{Bucket: &s.loc.Bucket, Key: key}
	if limit > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=0-%d", limit-1))
	}
	out, err := s.client.GetObject(ctx, input)
	return out, s.explain(err)
}

func (s *bucket) Open(ctx context.Context, f File, limit int64) (io.ReadCloser, error) {
	out, err := s.get(ctx, s.fileKey(f), limit)
	if err != nil {
		return nil, err
	}
	return out.Body, nil
}

func (s *bucket) Put(ctx context.Context, f File, src *os.File) error {
	if err := s.guard(); err != nil {
		return err
	}
	err := s.upload(ctx, f, src, "")
	if !errors.Is(err, ErrConflict) {
		return err
	}
	// Either an earlier attempt arrived after all, or a former holder's last
	// upload did. Headers tell them apart: they hold the WAL's random salts.
	out, err := s.get(ctx, s.fileKey(f), ltx.HeaderSize)
	if err != nil {
		return err
	}
	defer func() { _ = out.Body.Close() }()
	theirs, err := io.ReadAll(out.Body)
	if err != nil {
		return err
	}
	ours := make([]byte, ltx.HeaderSize)
	if _, err := src.ReadAt(ours, 0); err != nil || bytes.Equal(ours, theirs) {
		return err
	}
	return s.upload(ctx, f, src, aws.ToString(out.ETag))
}

func (s *bucket) upload(ctx context.Context, f File, src *os.File, version string) error {
	input := s.putInput(s.fileKey(f), io.NewSectionReader(src, 0, f.Size), version)
	input.StorageClass = types.StorageClass(s.loc.StorageClass)
	input.Metadata = map[string]string{lss3.MetadataKeyTimestamp: f.Time.UTC().Format(time.RFC3339Nano)}
	ctx = context.WithValue(ctx, guardKey{}, s.guard)
	if f.Size <= partSize {
		_, err := s.client.PutObject(ctx, input)
		return s.explain(err)
	}
	_, err := manager.NewUploader(s.client, func(u *manager.Uploader) {
		u.PartSize = partSize
		u.Concurrency = 2 // R2 and Tigris limit concurrent parts.
		u.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	}).Upload(ctx, input)
	return s.explain(err)
}

func (s *bucket) putInput(key *string, body io.Reader, version string) *s3.PutObjectInput {
	input := &s3.PutObjectInput{Bucket: &s.loc.Bucket, Key: key, Body: body}
	if version == "" {
		input.IfNoneMatch = aws.String("*")
	} else {
		input.IfMatch = &version
	}
	if s.loc.KMSKeyID != "" {
		input.ServerSideEncryption, input.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &s.loc.KMSKeyID
	}
	return input
}

func (s *bucket) Delete(ctx context.Context, files []File) error {
	ctx = context.WithValue(ctx, guardKey{}, s.guard)
	for batch := range slices.Chunk(files, lss3.MaxKeys) {
		objects := make([]types.ObjectIdentifier, len(batch))
		for i, f := range batch {
			objects[i].Key = s.fileKey(f)
		}
		out, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{
			Bucket: &s.loc.Bucket, Delete: &types.Delete{Objects: objects, Quiet: aws.Bool(true)},
		}, withContentMD5)
		if err != nil {
			return s.explain(err)
		}
		for _, failure := range out.Errors {
			if aws.ToString(failure.Code) != "NoSuchKey" {
				return fmt.Errorf("delete %s: %s", aws.ToString(failure.Key), aws.ToString(failure.Message))
			}
		}
	}
	return nil
}

func (s *bucket) Get(ctx context.Context, name string) (Document, error) {
	out, err := s.get(ctx, s.key(name), 0)
	if err != nil {
		return Document{}, err
	}
	defer func() { _ = out.Body.Close() }()
	doc := Document{Version: aws.ToString(out.ETag)}
	if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
		// Both times are in whole seconds, and may come from different machines of the store.
		doc.Age = max(0, now.Sub(*out.LastModified)-2*time.Second)
	}
	doc.Data, err = io.ReadAll(io.LimitReader(out.Body, maxDocument))
	return doc, err
}

func (s *bucket) Swap(ctx context.Context, name string, data []byte, version string) (string, error) {
	out, err := s.client.PutObject(ctx, s.putInput(s.key(name), bytes.NewReader(data), version))
	switch err = s.explain(err); {
	case err == nil:
		return aws.ToString(out.ETag), nil
	case errors.Is(err, fs.ErrNotExist):
		return "", ErrConflict
	case errors.Is(err, ErrConflict):
		// A retry conflicts with its own first attempt if only the answer to that was lost.
		if doc, getErr := s.Get(ctx, name); getErr == nil && bytes.Equal(doc.Data, data) {
			return doc.Version, nil
		}
	}
	return "", err
}

func (s *bucket) Remove(ctx context.Context, name string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.loc.Bucket, Key: s.key(name)})
	return s.explain(err)
}

// explain turns the answers that callers or operators act on into plain errors.
func (s *bucket) explain(err error) error {
	var answer smithy.APIError
	if !errors.As(err, &answer) {
		return err
	}
	switch code := answer.ErrorCode(); code {
	case "NoSuchKey":
		return fs.ErrNotExist
	case "PreconditionFailed", "ConditionalRequestConflict":
		return ErrConflict
	case "NoSuchBucket":
		return fmt.Errorf("the bucket %q does not exist: create it first", s.loc.Bucket)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied", "ExpiredToken":
		return fmt.Errorf("the store refused the credentials (%s): they must be able to list, read, write and delete in the bucket %q", code, s.loc.Bucket)
	}
	return err
}
