package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/publishing"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	// maxBlobBytes leaves room in a request for what is around a blob.
	maxBlobBytes = site.MaxRequestBytes - 128<<10
	// A request that fails in passing is sent again after firstPause, and then after twice that.
	sendAttempts = 3
	firstPause   = 250 * time.Millisecond
)

// An intent is all that an attempt needs to send a publication and to report on
// it. It is stored with the call, so a later build must still be able to read it.
type intent struct {
	// Files are the CIDs of the contents pinned to the call. They are sent first.
	Files    []string     `json:"files,omitempty"`
	Blobs    []storedBlob `json:"blobs,omitempty"`
	Expected expectation  `json:"expected"`
	Result   result       `json:"result"`
	// Redirect is the second step of a move, which is taken once the first shows.
	Redirect *intent `json:"redirect,omitempty"`

	// The rest is written to the database with the result.

	// Seen is the version at Expected.Address that the caller then knows.
	Seen     string               `json:"seen,omitempty"`
	DraftID  string               `json:"draftId,omitempty"`
	Identity *api.SigningIdentity `json:"identity,omitempty"`
}

type storedBlob struct {
	CID  string `json:"cid"`
	Data []byte `json:"data"`
}

// deliver sends an intent, and leaves in its result what became of it.
func (j *job) deliver(ctx context.Context, in *intent) error {
	if len(in.Blobs) == 0 {
		return j.sendFiles(ctx, in)
	}
	if err := j.sendBlobs(ctx, in); err != nil || in.Redirect == nil {
		return err
	}
	err := j.sendBlobs(ctx, in.Redirect)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		in.Result["message"] = fmt.Sprintf("Copied the document to %s, but its old address may not redirect there", in.Expected.Address)
		warn(in.Result, "The redirect failed: "+err.Error())
	default:
		in.Result["redirect"] = in.Redirect.Result
	}
	return nil
}

// sendBlobs sends the files that the blobs refer to, then the blobs, and reads back.
func (j *job) sendBlobs(ctx context.Context, in *intent) error {
	blobs := make([]hypermedia.Blob, len(in.Blobs))
	for i, blob := range in.Blobs {
		id, err := cid.Decode(blob.CID)
		if err != nil {
			return err
		}
		blobs[i] = hypermedia.Blob{CID: id, Data: blob.Data}
	}
	unanswered, sendErr := false, j.sendFiles(ctx, in)
	if sendErr == nil {
		unanswered, sendErr = persist(ctx, func() error { return j.Site.Publish(ctx, blobs...) })
	}

	// A send that failed may have arrived all the same, and so may an earlier attempt's.
	checkCtx := ctx
	if sendErr != nil {
		var cancel context.CancelFunc
		checkCtx, cancel = context.WithTimeout(ctx, j.patience()/3)
		defer cancel()
	}
	var found finding
	_, checkErr := persist(checkCtx, func() (err error) {
		found, err = in.Expected.check(checkCtx, j.Site)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case checkErr == nil && found.instead == "":
		in.noteMerge(found.merged)
		return nil
	case sendErr == nil && checkErr == nil:
		return found.ineffective()
	case sendErr == nil:
		in.Result["message"], in.Result["confirmed"] = "The site accepted the request, but it could not be read back", false
		warn(in.Result, fmt.Sprintf("Read %s to see whether it took effect, before you write it again: %v", in.Expected.Address, checkErr))
		return nil
	case checkErr == nil && !unanswered:
		return fmt.Errorf("nothing was published: %w", sendErr)
	}
	return fmt.Errorf("%w. The outcome is unknown: it may or may not have been published, so read %s before you write it again", sendErr, in.Expected.Address)
}

// noteMerge reports an edit by someone else that arrived while this one was on its way.
func (in *intent) noteMerge(version string) {
	if version == "" || in.Result["version"] == nil {
		return
	}
	in.Result["version"], in.Result["merged"] = version, true
	warn(in.Result, mergedWarning)
}

// patience is how long one request to the site may take.
func (p *Publisher) patience() time.Duration { return cmp.Or(p.Site.Timeout, site.DefaultTimeout) }

// persist repeats a request that is safe to repeat, while it fails in passing.
// unanswered says that some attempt may have arrived, or may yet.
func persist(ctx context.Context, request func() error) (unanswered bool, err error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		err = request()
		failure, onSite := errors.AsType[*site.Error](err)
		if !onSite {
			return unanswered, err
		}
		// A status above 500 is a proxy's, which says nothing of the site behind it.
		lost := failure.Status == 0 || failure.Status > http.StatusInternalServerError
		unanswered = unanswered || lost
		if attempt == sendAttempts || errors.Is(err, context.DeadlineExceeded) || !lost && failure.Status != http.StatusTooManyRequests {
			return unanswered, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return unanswered, err
		}
	}
}

// remember writes down what follows from a publication.
func (j *job) remember(tx *database.Tx, in intent) error {
	if in.Result["confirmed"] == false {
		return nil
	}
	if in.Seen != "" {
		if err := viewerOf(j.Call).See(tx, in.Expected.Address, in.Seen); err != nil {
			return err
		}
	}
	// The identity or the draft may have been deleted meanwhile, which undoes nothing on the site.
	if in.Identity != nil {
		if err := secrets.RelabelIdentity(tx, j.Account, *in.Identity); !errors.Is(err, secrets.ErrNoIdentity) {
			return err
		}
	}
	if in.DraftID != "" {
		if err := j.markPublished(tx, in); !errors.Is(err, publishing.ErrNoDraft) {
			return err
		}
	}
	return nil
}
