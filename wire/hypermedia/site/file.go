package site

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ipfs/go-cid"
)

const fileKey = "/ipfs"

// A File is a download that has begun. One that is cut short ends in an error.
type File struct {
	// Size is what the gateway declared, or -1.
	Size        int64
	ContentType string

	body    io.ReadCloser
	cancel  context.CancelCauseFunc
	silence *time.Timer
	limit   time.Duration
	explain func(error) error
}

// OpenFile starts to download a file from the gateway, which it trusts to send the
// right bytes. A missing file is [ErrNotFound]. The caller limits how much it reads,
// and closes the file.
func (c *Client) OpenFile(ctx context.Context, root cid.Cid) (*File, error) {
	gateway := strings.TrimRight(cmp.Or(c.Gateway, c.URL), "/")
	ctx, cancel := context.WithCancelCause(ctx)
	f := &File{body: http.NoBody, cancel: cancel, limit: c.timeout()}
	f.silence = time.AfterFunc(f.limit, func() { cancel(errSlow) })
	f.explain = func(err error) error { return c.broken(ctx, gateway, fileKey, err) }

	var response *http.Response
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, gateway+"/ipfs/"+root.String(), nil)
	if err == nil {
		response, err = c.do(request) //nolint:bodyclose // Close closes it.
	}
	if err != nil {
		err = f.explain(err)
		_ = f.Close()
		return nil, err
	}
	f.body, f.Size, f.ContentType = response.Body, response.ContentLength, response.Header.Get("Content-Type")
	if response.StatusCode != http.StatusOK {
		refused := refusal(gateway, fileKey, response)
		if refused.Status == http.StatusNotFound {
			refused.Err = ErrNotFound
		}
		_ = f.Close()
		return nil, refused
	}
	f.silence.Stop()
	return f, nil
}

// Read counts as silence only the time that it waits, not the caller's own.
func (f *File) Read(p []byte) (int, error) {
	f.silence.Reset(f.limit)
	n, err := f.body.Read(p)
	f.silence.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.explain(err)
	}
	return n, err
}

// Close ends the download.
func (f *File) Close() error {
	f.silence.Stop()
	defer f.cancel(nil)
	return f.body.Close()
}
