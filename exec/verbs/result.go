package verbs

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// ResultPrefix and a call's id are the address of its result.
const ResultPrefix = "result:"

const resultPageBytes = 24 << 10

var errNoResult = errors.New("this conversation has no result at that address")

type resultPage struct {
	Summary    string `json:"summary"`
	Size       int64  `json:"size"`
	Offset     int64  `json:"offset"`
	NextOffset int64  `json:"nextOffset,omitempty"`
	Content    string `json:"content"`
}

// IsPage implements tool.Page.
func (resultPage) IsPage() {}

// Result is the address of the results in the caller's session, and in those that
// it is joined to by continuations.
func Result(db *database.DB) Address {
	return Address{Prefix: ResultPrefix, Read: &Handler{
		Help: "result:<id>: a result that was cut or elided, from options.offset.", Class: tool.Repeatable, Exempt: true,
		Plan: func(r Request) (tool.Operation, error) {
			offset, err := offsetOption(r)
			return tool.Repeat(func(ctx context.Context) (any, error) { return readResult(ctx, db, r, offset) }), err
		},
	}}
}

func readResult(ctx context.Context, db *database.DB, r Request, offset int64) (any, error) {
	content, err := database.Get(ctx, db, func(q database.Reader) (files.Content, error) { return openResult(q, r) })
	if err != nil {
		return nil, err
	}
	if offset > content.Size {
		return nil, fmt.Errorf("options.offset is past the end of the result, which has %d bytes", content.Size)
	}
	// The extra bytes let both ends move to a character's edge.
	data, err := content.Bytes(ctx, db, offset, resultPageBytes+2*utf8.UTFMax)
	for len(data) > 0 && !utf8.RuneStart(data[0]) {
		data, offset = data[1:], offset+1
	}
	page := resultPage{Size: content.Size, Offset: offset, Content: cliptext.Bytes(string(data), resultPageBytes)}
	end := offset + int64(len(page.Content))
	if page.Summary = fmt.Sprintf("Read bytes %d to %d of a result", offset, end); end < content.Size {
		page.NextOffset = end
	}
	return page, err
}

func openResult(q database.Reader, r Request) (files.Content, error) {
	call, err := store.FindToolCall(q, r.Rest)
	if errors.Is(err, store.ErrNoOpenCall) || err == nil && (!call.Closed || call.SessionID == "") {
		err = errNoResult
	}
	if err != nil {
		return files.Content{}, err
	}
	theirs, err := store.OriginOf(q, call.SessionID)
	if err != nil {
		return files.Content{}, err
	}
	switch ours, err := store.OriginOf(q, r.SessionID); {
	case err != nil:
		return files.Content{}, err
	case ours != theirs:
		return files.Content{}, errNoResult
	case call.ContentID == 0:
		return files.Of([]byte(call.Result)), nil
	}
	return files.Find(q, call.ContentID)
}
