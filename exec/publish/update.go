package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const (
	// maxLead is how far ahead of the clock a blob may be dated. At 40 s a site breaks the document.
	maxLead = 30 * time.Second
	// mustReread stands for the version of a caller whose text was merged, and so matches none.
	mustReread = "merged"

	mergedWarning = "Someone else has edited the document too, and both edits were kept. Read it again before you change it further."
)

func (j *job) updateDocument(ctx context.Context) error {
	t, err := j.readText(j.Content)
	if err != nil {
		return err
	}
	if !t.hasBody && len(t.stated) == 0 {
		return invalid("an update needs content, options.name or options.metadata")
	}
	return j.update(ctx, j.at, t)
}

// update applies t to the latest version of a document. A version in at is the one that t started from.
func (j *job) update(ctx context.Context, at hypermedia.ID, t text) error {
	j.command = "document.update"
	base := at.Version
	if at.Latest {
		base = ""
	}
	at = at.Base()
	if err := checkPlace(at); err != nil {
		return err
	}
	capability, err := j.mayWrite(ctx, at)
	if err != nil {
		return err
	}
	current, err := j.document(ctx, at)
	if err != nil {
		return err
	}
	if expected := j.args.ExpectedVersion; expected != "" && expected != current.Version {
		j.fail("Document version conflict", result{"currentVersion": current.Version})
		return nil
	}
	// A result names the latest version too, so expecting it does not show that the text has its edits.
	if base == "" {
		if base, err = j.seen(ctx, at); err != nil {
			return err
		}
		base = cmp.Or(base, j.args.ExpectedVersion)
	}
	next, merges := t.Document, t.hasBody && base != "" && base != current.Version
	switch {
	case !t.hasBody:
		next.Blocks = current.Content
	case !merges:
		next = keepUnwritten(current.Tree(), next)
	default:
		var clash string
		if next, clash, err = j.rebase(ctx, next, base, current); err != nil {
			return err
		}
		if clash != "" {
			j.fail("Document version conflict", result{"currentVersion": current.Version,
				"reason": clash + ". Nothing was published. Read the document again, and make your change to that."})
			return nil
		}
	}
	if err := j.checkLinks(ctx, t.Blocks, at); err != nil {
		return err
	}
	next.Metadata = overlay(next.Metadata, t.stated)
	if len(next.Blocks) == 0 && len(current.Content) > 0 {
		j.warnings = append(j.warnings, fmt.Sprintf("The content has no blocks, so this deletes the whole body, which is still at %s?v=%s. To change only metadata, leave content out.", at, current.Version))
	}

	out, message := result{"id": at.String()}, "Updated "+at.String()
	version := current.Version
	if ops := hypermedia.Diff(current.Tree(), next); len(ops) == 0 {
		out["unchanged"], message, j.intent.Files, j.files = true, at.String()+" already says this, so nothing was published", nil, nil
	} else if version, err = j.signUpdate(ctx, current, ops, capability); err != nil {
		return err
	}
	switch out["version"] = version; {
	case merges:
		out["merged"], j.intent.Seen, j.warnings = true, mustReread, append(j.warnings, mergedWarning)
	case t.hasBody || base == current.Version:
		j.intent.Seen = version
	}
	if j.preview = (result{"blockCount": len(t.Blocks)}); !t.hasBody {
		j.preview = result{"metadataOnly": true}
	}
	j.succeed(expectation{showsVersion, at.String(), version}, message, out)
	return nil
}

// rebase adds to next what others have done since the version that it started
// from. If the two cannot both be kept, clash says why.
func (j *job) rebase(ctx context.Context, next markdown.Document, base string, current *site.Document) (_ markdown.Document, clash string, _ error) {
	if base == mustReread {
		return next, "Your last update was merged with someone else's edit, which you have not read", nil
	}
	at := current.ID()
	at.Version = base
	there, err := j.look(ctx, at)
	if err != nil || there.Type != site.TypeDocument || there.Document.Genesis != current.Genesis {
		return next, "The document has been replaced since the version that you started from", err
	}
	merged, clashes := merge(there.Document.Tree(), keepUnwritten(there.Document.Tree(), next), current.Tree())
	if len(clashes) > 0 {
		clash = "Since you last saw it, someone else has changed what you change too: " + strings.Join(clashes[:min(len(clashes), 10)], ", ")
	}
	return merged, clash, nil
}

// signUpdate keeps the generation, so that the site merges an edit that crosses this one.
func (j *job) signUpdate(ctx context.Context, current *site.Document, ops []hypermedia.Op, capability cid.Cid) (version string, err error) {
	history, err := j.Site.ListChanges(ctx, current.ID())
	if err != nil {
		return "", fmt.Errorf("could not read the document's history, so nothing was published: %w", err)
	}
	change := hypermedia.Change{Ops: ops}
	if change.Genesis, change.Deps, err = lineage(current); err != nil {
		return "", err
	}
	depths, latest := depthsOf(history.Changes), current.UpdateTime.Time
	for head := range strings.SplitSeq(current.Version, ".") {
		depth, known := depths[head]
		if !known {
			return "", fmt.Errorf("the site's history of %s does not lead to its version %s, so nothing was published; try again", current.ID(), head)
		}
		change.Depth = max(change.Depth, depth+1)
		if made := history.Changes[slices.IndexFunc(history.Changes, func(c site.Change) bool { return c.ID == head })].CreateTime; made.After(latest) {
			latest = made.Time
		}
	}
	now, err := stampAfter(latest)
	if err != nil {
		return "", err
	}
	ref := hypermedia.Ref{Generation: int64(current.GenerationInfo.Generation), Capability: capability, Private: current.Visibility.Private()}
	return j.signVersion(current.ID(), change, ref, now)
}

// lineage returns a document's genesis and heads.
func lineage(doc *site.Document) (genesis cid.Cid, heads []cid.Cid, err error) {
	if genesis, err = cid.Decode(doc.Genesis); err == nil {
		heads, err = hypermedia.ParseVersion(doc.Version)
	}
	if err != nil {
		err = fmt.Errorf("the site gave no usable version of %s, so nothing was published: %w", doc.ID(), err)
	}
	return genesis, heads, err
}

// depthsOf gives the depth of each change whose ancestors are all listed.
func depthsOf(changes []site.Change) map[string]int64 {
	depths, reached, waiting, dependents := map[string]int64{}, map[string]int64{}, map[string]int{}, map[string][]string{}
	var ready []string
	for _, change := range changes {
		if waiting[change.ID] = len(change.Deps); len(change.Deps) == 0 {
			ready = append(ready, change.ID)
		}
		for _, dep := range change.Deps {
			dependents[dep] = append(dependents[dep], change.ID)
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		depths[ready[0]] = reached[ready[0]]
		for _, next := range dependents[ready[0]] {
			reached[next] = max(reached[next], depths[ready[0]]+1)
			if waiting[next]--; waiting[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
	return depths
}

// stampAfter is the time for a blob that must be later than one whose author's clock may be ahead.
func stampAfter(earlier time.Time) (time.Time, error) {
	now := stamp()
	if lead := earlier.Sub(now); lead > maxLead {
		return now, fmt.Errorf("the last change is dated %v ahead of this server's clock, so nothing was published", lead.Round(time.Second))
	}
	return time.UnixMilli(max(now.UnixMilli(), earlier.UnixMilli()+1)), nil
}
