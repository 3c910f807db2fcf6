package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const maxRedirects = 5

// commentBody reads the content. Frontmatter is refused, since a comment would lose it.
func (j *job) commentBody() ([]*markdown.Block, error) {
	t, err := j.readText(j.Content)
	switch {
	case err != nil:
		return nil, err
	case len(t.Metadata) > 0:
		return nil, invalid("line 1: a comment has no frontmatter; remove it, or put it in a code block")
	case len(t.Blocks) == 0:
		return nil, invalid("a comment needs content")
	}
	if name := plainMention(t.Blocks); name != "" && !j.args.AllowPlainMentions {
		return nil, invalid("%s is plain text, and would notify nobody. Write a mention as [%[1]s](hm://<account>/:profile), or set options.allowPlainMentions", name)
	}
	return t.Blocks, nil
}

// findComment takes a record id, a CID or a URL.
func (j *job) findComment(ctx context.Context, what, text string) (*site.Comment, error) {
	id := strings.TrimSpace(text)
	if _, panel, found := strings.Cut(id, "panel=comments/"); found {
		id, _, _ = strings.Cut(panel, "&")
	}
	if address, err := hypermedia.ParseID(id); err == nil {
		if record, isRecord := address.Record(); isRecord {
			id = record.String()
		}
	}
	_, recordErr := hypermedia.ParseRecordID(id)
	if _, cidErr := cid.Decode(id); recordErr != nil && cidErr != nil {
		return nil, invalid("%s must be a comment's id, like <author>/<tsid>, or its URL, and is %.200q", what, text)
	}
	comment, err := j.Site.Comment(ctx, id)
	switch {
	case errors.Is(err, site.ErrNotFound):
		return nil, invalid("%s: there is no comment %s, or it has been deleted", what, id)
	case err != nil:
		return nil, fmt.Errorf("could not read the comment %s, so nothing was published: %w", id, err)
	}
	return comment, nil
}

// sameTarget starts a blob on the document and version that an earlier comment is on.
func sameTarget(c *site.Comment, replyParent, threadRoot string) (hypermedia.Comment, error) {
	out := hypermedia.Comment{Path: c.TargetPath, Private: c.Visibility.Private()}
	var spaceErr, versionErr, parentErr, rootErr error
	out.Space, spaceErr = parseAccount("its target", c.TargetAccount)
	if c.TargetVersion != "" {
		out.Version, versionErr = hypermedia.ParseVersion(c.TargetVersion)
	}
	if threadRoot != "" {
		out.ThreadRoot, rootErr = cid.Decode(threadRoot)
		out.ReplyParent, parentErr = cid.Decode(cmp.Or(replyParent, threadRoot))
	}
	if err := cmp.Or(spaceErr, versionErr, parentErr, rootErr); err != nil {
		return out, fmt.Errorf("the site's comment %s is malformed, so nothing was published: %w", c.ID, err)
	}
	return out, nil
}

func (j *job) createComment(ctx context.Context) error {
	body, err := j.commentBody()
	if err != nil {
		return err
	}
	target, replyTo := j.at, j.args.ReplyTo
	if j.args.Target != "" {
		if target, err = parseAddress("options.target", j.args.Target); err != nil {
			return err
		}
	}
	if record, isComment := target.Record(); isComment {
		replyTo = cmp.Or(replyTo, record.String())
	}
	var comment hypermedia.Comment
	out := result{}
	if replyTo != "" {
		comment, err = j.startReply(ctx, replyTo, out)
	} else {
		comment, err = j.startThread(ctx, target, out)
	}
	if err != nil {
		return err
	}
	if err := j.checkLinks(ctx, body, hypermedia.ID{}); err != nil {
		return err
	}
	comment.Body = body
	signed, err := j.sign(comment, stamp())
	if err != nil {
		return err
	}
	on, record := "hm://"+comment.Space.String()+comment.Path, signed.Record()
	out["commentId"], out["commentRecordId"], out["commentCid"], out["commentUrl"] = record.String(), record.String(), signed.CID.String(), on+"/:comments/"+record.String()
	out["target"], out["targetUrl"], out["markdown"] = on, on, *j.Content
	out["authorUrl"], out["authorName"] = "hm://"+j.key.String(), j.identity.Label
	j.unborn = []string{"commentId", "commentRecordId", "commentCid", "commentUrl"}
	j.succeed(expectation{showsComment, record.ID().String(), signed.CID.String()}, "Commented on "+on, out)
	return nil
}

func (j *job) startThread(ctx context.Context, target hypermedia.ID, out result) (hypermedia.Comment, error) {
	target, _, _ = target.CutView()
	there, err := j.look(ctx, target)
	for hops := 0; err == nil && there.Type == site.TypeRedirect && hops < maxRedirects; hops++ {
		target = there.RedirectTarget.Base()
		there, err = j.look(ctx, target)
	}
	if err != nil || there.Type != site.TypeDocument {
		return hypermedia.Comment{}, cmp.Or(err, invalid("a comment needs a document, but %s", describe(target, there)))
	}
	out["targetName"] = there.Document.Metadata.Text("name")
	_, heads, err := lineage(there.Document)
	return hypermedia.Comment{Space: spaceOf(target), Path: target.Path, Version: heads, Private: there.Document.Visibility.Private()}, err
}

func (j *job) startReply(ctx context.Context, replyTo string, out result) (hypermedia.Comment, error) {
	parent, err := j.findComment(ctx, "options.replyTo", replyTo)
	if err != nil {
		return hypermedia.Comment{}, err
	}
	// A thread outlives its document, so that need not be there.
	there, err := j.look(ctx, parent.Target())
	if err != nil {
		return hypermedia.Comment{}, err
	}
	if out["replyCommentId"], out["targetName"] = parent.ID, ""; there.Document != nil {
		out["targetName"] = there.Document.Metadata.Text("name")
	}
	return sameTarget(parent, parent.Version, cmp.Or(parent.ThreadRootVersion, parent.Version))
}

func (j *job) updateComment(ctx context.Context) error {
	body, err := j.commentBody()
	if err != nil {
		return err
	}
	return j.reviseComment(ctx, body)
}

func (j *job) deleteComment(ctx context.Context) error { return j.reviseComment(ctx, nil) }

// reviseComment replaces the body of one of the signer's comments, or with none deletes it.
func (j *job) reviseComment(ctx context.Context, body []*markdown.Block) error {
	id := j.args.CommentID
	if record, isComment := j.at.Record(); isComment {
		id = cmp.Or(id, record.String())
	}
	old, err := j.findComment(ctx, "options.input.commentId", id)
	if err != nil {
		return err
	}
	record, err := hypermedia.ParseRecordID(old.ID)
	if err != nil || record.Author != j.key.Principal() {
		return invalid("the comment %s is by %s, and only its author can change it", old.ID, old.Author)
	}
	if body == nil {
		old.ReplyParentVersion, old.ThreadRootVersion = "", ""
	}
	comment, targetErr := sameTarget(old, old.ReplyParentVersion, old.ThreadRootVersion)
	now, timeErr := stampAfter(old.UpdateTime.Time)
	if err := cmp.Or(targetErr, timeErr, j.checkLinks(ctx, body, hypermedia.ID{})); err != nil {
		return err
	}
	comment.TSID, comment.Body = record.TSID, body
	signed, err := j.sign(comment, now)
	expected, message := expectation{showsComment, record.ID().String(), signed.CID.String()}, "Edited the comment "
	if body == nil {
		expected.Value, message = "", "Deleted the comment "
	}
	j.succeed(expected, message+old.ID, result{"commentId": old.ID})
	return err
}
