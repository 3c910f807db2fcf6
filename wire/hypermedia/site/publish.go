package site

import (
	"context"
	"fmt"
	"io"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
)

const (
	// MaxRequestBytes is the largest request that a site takes.
	MaxRequestBytes = 4 << 20
	// batchBytes leaves room for the request's own fields, and for the site to wrap it again.
	batchBytes = MaxRequestBytes - 64<<10
	// blobOverhead covers a blob's keys and CID in a request.
	blobOverhead = 128
)

// Publish stores blobs on the site, in as many requests as their size needs. Each
// request is all or nothing. Refs go last, so a version never shows before its
// content is there. Sending a blob again does no harm.
//
// Success means stored, not shown: a site ignores a Ref from a key without
// permission. Ask [Client.ListCapabilities] before, and [Client.Resource] after.
func (c *Client) Publish(ctx context.Context, blobs ...hypermedia.Blob) error {
	var content, refs []hypermedia.Blob
	for _, blob := range blobs {
		switch {
		case !blob.CID.Defined():
			return fmt.Errorf("a blob of %d bytes has no CID", len(blob.Data))
		case len(blob.Data)+blobOverhead > batchBytes:
			return fmt.Errorf("a blob of %d bytes is too large for a site, which takes %d in a request", len(blob.Data), MaxRequestBytes)
		case isRef(blob):
			refs = append(refs, blob)
		default:
			content = append(content, blob)
		}
	}
	b := batch{client: c}
	for _, blob := range append(content, refs...) {
		if err := b.add(ctx, blob); err != nil {
			return err
		}
	}
	return b.send(ctx)
}

func isRef(blob hypermedia.Blob) bool {
	var header struct {
		Type string `json:"type"`
	}
	return blob.CID.Type() == cid.DagCBOR && dagcbor.Unmarshal(blob.Data, &header) == nil && header.Type == "Ref"
}

// PublishFile stores a file of any size, holding one request of it at a time. It
// returns the CID for an ipfs:// link, and the file's size.
func (c *Client) PublishFile(ctx context.Context, file io.Reader) (cid.Cid, int64, error) {
	b := batch{client: c}
	root, size, err := hypermedia.SplitFile(file, func(blob hypermedia.Blob) error { return b.add(ctx, blob) })
	if err == nil {
		err = b.send(ctx)
	}
	if err != nil {
		return cid.Undef, 0, err
	}
	return root, size, nil
}

type batch struct {
	client *Client
	blobs  []map[string]any
	size   int
}

func (b *batch) add(ctx context.Context, blob hypermedia.Blob) error {
	size := len(blob.Data) + blobOverhead
	if b.size+size > batchBytes {
		if err := b.send(ctx); err != nil {
			return err
		}
	}
	b.blobs, b.size = append(b.blobs, map[string]any{"cid": blob.CID.String(), "data": blob.Data}), b.size+size
	return nil
}

func (b *batch) send(ctx context.Context) error {
	const key = "PublishBlobs"
	if len(b.blobs) == 0 {
		return nil
	}
	data, err := b.client.post(ctx, key, map[string]any{"blobs": b.blobs})
	if err != nil {
		return err
	}
	answer, err := unwrap[struct{ CIDs []string }](b.client, key, data)
	if err == nil && len(answer.CIDs) != len(b.blobs) {
		err = b.client.nonsense(key, fmt.Errorf("it confirms %d of %d blobs", len(answer.CIDs), len(b.blobs)))
	}
	b.blobs, b.size = nil, 0
	return err
}
