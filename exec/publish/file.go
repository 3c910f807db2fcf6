package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/publishing"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
)

const (
	memoryPrefix  = "~/memory/"
	progressEvery = time.Second
)

func (p *Publisher) planFile(r verbs.Request) (tool.Operation, error) {
	var options struct {
		FromPath       string `json:"fromPath"`
		FromAttachment string `json:"fromAttachment"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	switch {
	case r.Content != nil && *r.Content != "":
		return tool.Operation{}, invalid("ipfs:// takes no content; write it to ~/memory first, and name that file in options.fromPath")
	case (options.FromPath == "") == (options.FromAttachment == ""):
		return tool.Operation{}, invalid("give one of options.fromPath and options.fromAttachment")
	case strings.Trim(r.Rest, "/") != "":
		return tool.Operation{}, invalid("the address must be just ipfs://, since a file's content decides its CID")
	}
	j := &job{Publisher: p, Request: r}
	return j.keyed(func(j *job, ctx context.Context) error {
		out, content, err := j.openSource(ctx, options.FromPath, strings.TrimPrefix(options.FromAttachment, "attachment:"))
		if err != nil {
			return err
		}
		root, err := j.addFile(ctx, content)
		out["cid"], out["url"], out["size"] = root, "ipfs://"+root, content.Size
		out["summary"] = fmt.Sprintf("Published %s (%d bytes) at ipfs://%s", cmp.Or(out["path"], out["name"]), content.Size, root)
		if j.intent.Result = out; out["mimeType"] == "" {
			delete(out, "mimeType")
		}
		return err
	}), nil
}

func (j *job) openSource(ctx context.Context, path, attachmentID string) (out result, content files.Content, err error) {
	if path != "" {
		file, err := j.openMemory(ctx, path)
		return result{"path": file.Path, "mimeType": file.MimeType}, file.Content, err
	}
	if !tool.Permits(j.ToolPolicy, j.Policy, "read.attachment") {
		return nil, content, errors.New("publishing an attachment needs the permission read.attachment, which this run lacks")
	}
	out, err = database.Get(ctx, j.DB, func(q database.Reader) (result, error) {
		info, found, err := attachments.Open(q, j.SessionID, attachmentID)
		content = found
		return result{"id": info.ID, "name": info.Name, "mimeType": info.MimeType}, err
	})
	return out, content, err
}

// openMemory opens a file that the call may read: publishing one must not be a way round that.
func (j *job) openMemory(ctx context.Context, raw string) (memory.File, error) {
	if !tool.Permits(j.ToolPolicy, j.Policy, "read.memory") {
		return memory.File{}, errors.New("publishing a memory file needs the permission read.memory, which this run lacks")
	}
	path, err := memory.CleanFilePath(strings.TrimPrefix(strings.TrimSpace(raw), memoryPrefix))
	if err == nil {
		err = tool.CheckPath(j.Policy, path)
	}
	if err != nil {
		return memory.File{}, err
	}
	return database.Get(ctx, j.DB, func(q database.Reader) (memory.File, error) {
		return memory.Of{Owner: j.Account, AgentID: j.AgentID}.Open(q, path)
	})
}

// addFile adds a file to the publication, and returns its CID.
func (j *job) addFile(ctx context.Context, content files.Content) (string, error) {
	root, _, err := hypermedia.SplitFile(content.Reader(ctx, j.DB, 0), func(hypermedia.Blob) error { return nil })
	if err == nil && !slices.Contains(j.intent.Files, root.String()) {
		j.intent.Files, j.files = append(j.intent.Files, root.String()), append(j.files, content)
	}
	return root.String(), err
}

// sendFiles streams the pinned files, one request of them at a time.
func (j *job) sendFiles(ctx context.Context, in *intent) error {
	for position, want := range in.Files {
		content, err := database.Get(ctx, j.DB, func(q database.Reader) (files.Content, error) { return publishing.Pinned(q, j.ID, position) })
		if err != nil {
			return err
		}
		var root cid.Cid
		_, err = persist(ctx, func() (err error) {
			root, _, err = j.Site.PublishFile(ctx, &progressReader{source: content.Reader(ctx, j.DB, 0), size: content.Size, report: j.Progress, last: time.Now()})
			return err
		})
		switch {
		case err != nil:
			return fmt.Errorf("the upload of ipfs://%s did not finish: %w. The site may have some or all of it, and uploading it again is safe", want, err)
		case root.String() != want:
			return fmt.Errorf("the stored bytes of ipfs://%s are damaged: they now give %s", want, root)
		case len(in.Blobs) == 0:
			return j.confirmFile(ctx, in, root)
		}
	}
	return nil
}

// confirmFile only warns, since the gateway can be another host that has yet to find the file.
func (j *job) confirmFile(ctx context.Context, in *intent, root cid.Cid) error {
	file, err := j.Site.OpenFile(ctx, root)
	if err == nil {
		_ = file.Close() // nothing was read
	} else {
		in.Result["confirmed"] = false
		warn(in.Result, "The site accepted the file, but it could not be read back: "+err.Error())
	}
	return ctx.Err()
}

type progressReader struct {
	source     io.Reader
	size, read int64
	report     func(detail, outputTail string)
	last       time.Time
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.read += int64(n); time.Since(r.last) >= progressEvery {
		r.last = time.Now()
		r.report(fmt.Sprintf("Uploaded %d of %d MB", r.read/1e6, r.size/1e6), "")
	}
	return n, err
}
