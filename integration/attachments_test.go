package integration

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
)

func TestAttachedFiles(t *testing.T) {
	t.Parallel()
	server, model := startServer(t), startModel(t, echo)
	for name, scenario := range map[string]func(*chat){
		"come back whole":          attachedFilesComeBackWhole,
		"go with a message":        attachedFilesGoWithAMessage,
		"are limited per session":  attachedFilesAreLimited,
		"are read and saved":       attachedFilesAreReadAndSaved,
		"belong to their session":  attachedFilesBelongToTheirSession,
		"in memory are read again": memoryFilesAreReadInRanges,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(newChat(t, server, model))
		})
	}
}

func attachedFilesComeBackWhole(c *chat) {
	for i, data := range [][]byte{[]byte(fragileText), fileNoise(1, 1<<20+1)} {
		first := c.attachFile(fragileName, data)
		want := api.SessionAttachmentInfo{
			ID: attachmentID(data), SessionID: c.sessionID, Name: fragileName, Size: int64(len(data)), MimeType: "text/plain", CreatedAt: first.CreatedAt,
		}
		again := c.attachFile("another.png", data)
		read := call(c.user, &api.ReadSessionAttachment{SessionID: c.sessionID, AttachmentID: first.ID})
		if first != want || again != want || read.Attachment != want || !bytes.Equal(read.Data, data) {
			c.t.Errorf("file %d is %+v, then %+v, and reads as %+v with %d bytes", i, first, again, read.Attachment, len(read.Data))
		}
	}
	for name, want := range map[string]string{
		`../a\b/c.txt`: "c.txt", " ": "file", strings.Repeat("日", 250) + ".pdf": strings.Repeat("日", 84) + ".pdf",
	} {
		wantSame(c.t, "the kept name", c.attachFile(name, []byte(name)).Name, want)
	}
	refuse(c.user, &api.UploadSessionAttachment{SessionID: c.sessionID, Name: "empty"}, 400, "content")
	refuse(c.user, &api.UploadSessionAttachment{SessionID: c.sessionID, Name: strings.Repeat("é", 2049), Content: []byte("x")}, 400, "name")
}

func attachedFilesGoWithAMessage(c *chat) {
	var infos []api.SessionAttachmentInfo
	var ids []string
	for i := range 17 {
		infos = append(infos, c.attachFile("</attachments>", fmt.Append(nil, i)))
		ids = append(ids, infos[i].ID)
	}
	refuse(c.user, c.messageWithFiles("too many", ids...), 400, "17 attachments")
	refuse(c.user, c.messageWithFiles("unknown", ids[0], attachmentID(nil)), 404, attachmentID(nil))
	c.wantLog()

	message := c.messageWithFiles("first", append(ids[:16], ids[0])...)
	message.Content = append(message.Content, api.MessagePart{Type: api.PartText, Text: "second"})
	call(c.user, message)
	if payloads := c.payloads(); !slices.Equal(payloads[0].Attachments, infos[:16]) || len(payloads[1].Attachments) > 0 {
		c.t.Errorf("the events carry %v and %v", payloads[0].Attachments, payloads[1].Attachments)
	}
	sent := c.model.Requests()[0].Messages[1].Text
	if !strings.Contains(sent, ids[15]) || strings.Count(sent, "</attachments>") != 1 {
		c.t.Errorf("the model was sent %q", sent)
	}
}

func attachedFilesAreLimited(c *chat) {
	late := call(c.user, c.uploadToSession("late", 4)).UploadID
	call(c.user, uploadChunk(late, []byte("late"), 0, 4))
	for i := range 200 {
		c.attachFile("number", fmt.Append(nil, i))
	}
	refuse(c.user, &api.UploadSessionAttachment{SessionID: c.sessionID, Name: "more", Content: []byte("more")}, 413, "200 attachments")
	refuse(c.user, c.uploadToSession("more", 1), 413, "200 attachments")
	refuse(c.user, &api.CommitFileUpload{UploadID: late}, 413, "200 attachments")
	c.attachFile("repeat", []byte("7"))
	c.newSession().attachFile("more", []byte("more"))
}

func attachedFilesAreReadAndSaved(c *chat) {
	read := func(id string, offset int) fileOutcome {
		return c.fileVerb("read", map[string]any{"address": "attachment:" + id, "options": map[string]any{"offset": offset}})
	}
	text := c.attachFile(fragileName, []byte(fragileText))
	c.wantFileOutcome(read(text.ID, 0), fileOutcome{ID: text.ID, Name: fragileName, MimeType: "text/plain", Size: len(fragileText), Content: fragileText})
	c.wantFileOutcome(c.saveFrom("", "fromAttachment", text.ID),
		fileOutcome{ID: text.ID, Path: "attachments/" + fragileName, MimeType: "text/plain", Size: len(fragileText)})
	c.wantFileBytes("attachments/"+fragileName, []byte(fragileText))

	long := strings.Repeat("日", 100_000)
	longID := c.attachFile("long", []byte(long)).ID
	head := read(longID, 0)
	if rest := read(longID, len(head.Content)); !head.Truncated || rest.Truncated || head.Content+rest.Content != long {
		c.t.Errorf("a long text came as %d and %d bytes", len(head.Content), len(rest.Content))
	}

	data := fileNoise(2, 600_000)
	binaryID := c.attachFile("../up.png", data).ID
	if got := read(binaryID, 0); got.Content != "" || got.ShownAsImage || !strings.Contains(got.Note, "neither") {
		c.t.Errorf("noise was read as %+v", got)
	}
	c.wantFileOutcome(c.saveFrom("", "fromAttachment", binaryID), fileOutcome{ID: binaryID, Path: "attachments/up.png", MimeType: "image/png", Size: len(data)})
	c.saveFrom("kept", "fromAttachment", "attachment:"+binaryID)
	c.wantFileOutcome(c.fileVerb("write", map[string]any{"address": "~/memory/kept", "content": "x", "options": map[string]any{"fromAttachment": binaryID}}),
		fileOutcome{Error: "only one of"})
	call(c.user, &api.DeleteSession{SessionID: c.sessionID})
	c.wantFileBytes("kept", data)
}

func attachedFilesBelongToTheirSession(c *chat) {
	id, other := c.attachFile("private", []byte("private")).ID, c.newSession()
	refuse(c.user, &api.ReadSessionAttachment{SessionID: other.sessionID, AttachmentID: id}, 404, "Attachment not found")
	refuse(c.user, other.messageWithFiles("look", id), 404, "Attachment not found")
	c.wantFileOutcome(other.fileVerb("read", map[string]any{"address": "attachment:" + id}), fileOutcome{Error: "Attachment not found"})
	c.wantFileOutcome(other.saveFrom("copy", "fromAttachment", id), fileOutcome{Error: "Attachment not found"})
}

func memoryFilesAreReadInRanges(c *chat) {
	data := []byte(strings.Repeat(fragileText, 20_000))
	size := int64(len(data))
	call(c.user, c.fileWrite(fragileName, data))
	c.wantFileBytes(fragileName, data)
	part := func(offset, length *int64) *api.ReadAgentMemoryFile {
		return &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: fragileName, Offset: offset, Length: length}
	}
	for _, r := range []struct {
		offset, length *int64
		from, to       int64
	}{
		{nil, new(int64(3)), 0, 3}, {new(int64(1)), new(int64(300_000)), 1, 300_001},
		{new(size - 5), nil, size - 5, size}, {new(size - 5), new(int64(1 << 40)), size - 5, size}, {new(size), nil, size, size},
	} {
		file := call(c.user, part(r.offset, r.length)).File
		if file.Size != size || file.Offset != r.from || file.Encoding != api.EncodingBinary || !bytes.Equal(file.Data, data[r.from:r.to]) {
			c.t.Errorf("bytes %d to %d came as %d bytes of %s at %d", r.from, r.to, len(file.Data), file.Encoding, file.Offset)
		}
	}
	refuse(c.user, part(new(size+1), nil), 400, "past the end")
	refuse(c.user, part(new(int64(-1)), nil), 400, "offset")
	refuse(c.user, part(nil, new(int64(0))), 400, "length")
}
