package integration

import (
	"bytes"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakes3"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func TestChunkedUploads(t *testing.T) {
	t.Parallel()
	server, model := startServer(t), startModel(t, echo)
	for name, scenario := range map[string]func(*chat){
		"refuse bad targets":      uploadsRefuseBadTargets,
		"refuse bad chunks":       uploadsRefuseBadChunks,
		"are limited per owner":   uploadsAreLimitedPerOwner,
		"take one of twin chunks": uploadsTakeOneOfTwinChunks,
		"recheck access":          uploadsRecheckAccess,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(newChat(t, server, model))
		})
	}
}

func uploadsRefuseBadTargets(c *chat) {
	call(c.user, c.fileWrite("dir/file", nil))
	refuse(c.user, c.uploadToMemory("a", 0), 400, "size")
	refuse(c.user, c.uploadToMemory("../a", 1), 400, `".."`)
	refuse(c.user, c.uploadToMemory("dir", 1), 400, "is a directory")
	refuse(c.user, c.uploadToMemory("a", 2<<30+1), 413, "2147483648")
	refuse(c.user, c.uploadToSession("a", 100<<20+1), 413, "104857600")
	call(c.user, c.uploadToMemory("a", 2<<30))
	call(c.user, c.uploadToSession("a", 100<<20))

	id := call(c.user, c.uploadToMemory("taken", 1)).UploadID
	call(c.user, uploadChunk(id, []byte("x"), 0, 1))
	call(c.user, c.fileWrite("taken/file", nil))
	refuse(c.user, &api.CommitFileUpload{UploadID: id}, 400, "is a directory")
	call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "taken"})
	call(c.user, &api.CommitFileUpload{UploadID: id})
	c.wantFileBytes("taken", []byte("x"))
}

func uploadsRefuseBadChunks(c *chat) {
	const most = 8 << 20
	data := fileNoise(1, most+11)
	begun := call(c.user, c.uploadToMemory(`\`+fragileName, most+10))
	id := begun.UploadID
	refuse(c.user, uploadChunk(id, data, 0, most+1), 413, "8388608")
	refuse(c.user, uploadChunk(id, data, 0, 0), 400, "content")
	refuse(c.user, uploadChunk(id, data, 1, 2), 409, "must be 0")
	if received := call(c.user, uploadChunk(id, data, 0, most)).Received; received != most || begun.MaxChunkBytes != most {
		c.t.Errorf("received %d, and maxChunkBytes is %d", received, begun.MaxChunkBytes)
	}
	refuse(c.user, uploadChunk(id, data, 0, 1), 409, "must be 8388608")
	refuse(c.user, uploadChunk(id, data, most, most+11), 400, "past the upload's size")
	refuse(c.user, &api.CommitFileUpload{UploadID: id}, 400, "incomplete")
	call(c.user, uploadChunk(id, data, most, most+10))
	if done := call(c.user, &api.CommitFileUpload{UploadID: id}); done.Attachment != nil || done.Entry.Size != most+10 {
		c.t.Errorf("the commit answered %+v", done)
	}
	c.wantFileBytes(fragileName, data[:most+10])
	refuse(c.user, &api.AbortFileUpload{UploadID: id}, 404, "Upload not found")
}

func uploadsAreLimitedPerOwner(c *chat) {
	var id string
	for i := range 8 {
		id = call(c.user, c.uploadToSession("file", int64(i+1))).UploadID
	}
	if refuse(c.user, c.uploadToMemory("ninth", 1), 429, "8 open uploads").RetryAfter == 0 {
		c.t.Error("the 429 has no Retry-After")
	}
	call(c.user, &api.AbortFileUpload{UploadID: id})
	refuse(c.user, uploadChunk(id, []byte("x"), 0, 1), 404, "Upload not found")
	id = call(c.user, c.uploadToSession("eighth", 1)).UploadID

	call(c.user, &api.DeleteSession{SessionID: c.sessionID})
	refuse(c.user, uploadChunk(id, []byte("x"), 0, 1), 404, "Upload not found")
	call(c.user, c.uploadToMemory("room again", 1))
}

func uploadsTakeOneOfTwinChunks(c *chat) {
	const size = 3 << 20
	id := call(c.user, c.uploadToMemory("twins", 2*size)).UploadID
	twins := [][]byte{fileNoise(1, 2*size), fileNoise(2, 2*size)}
	first, second := begin(c.user, uploadChunk(id, twins[0], 0, size)), begin(c.user, uploadChunk(id, twins[1], 0, size))
	won, lost := receive(c.t, first), receive(c.t, second)
	data := twins[0]
	if won.err != nil {
		won, lost, data = lost, won, twins[1]
	}
	check(c.t, won.err)
	wantRefusal(c.t, lost.err, 409, "must be 3145728")
	call(c.user, uploadChunk(id, data, size, 2*size))
	call(c.user, &api.CommitFileUpload{UploadID: id})
	c.wantFileBytes("twins", data)
}

func uploadsRecheckAccess(c *chat) {
	guest := newUser(c.t, c.server)
	call(c.user, &api.InviteAgentCollaborator{AgentID: c.agentID, AccountID: guest.id, Role: api.RoleWriter})
	call(guest, &api.AcceptAgentInvite{AgentID: c.agentID})
	toMemory, toSession := call(guest, c.uploadToMemory("a", 1)).UploadID, call(guest, c.uploadToSession("a", 1)).UploadID
	refuseAll := func(u *user, id string, status int, text string) {
		c.t.Helper()
		refuse(u, uploadChunk(id, []byte("x"), 0, 1), status, text)
		refuse(u, &api.CommitFileUpload{UploadID: id}, status, text)
		refuse(u, &api.AbortFileUpload{UploadID: id}, status, text)
	}
	refuseAll(c.user, toMemory, 404, "Upload not found")

	call(c.user, &api.RemoveAgentCollaborator{AgentID: c.agentID, AccountID: guest.id})
	refuseAll(guest, toMemory, 404, "Upload not found")
	call(c.user, &api.SetAgentPublicRead{AgentID: c.agentID, PublicRead: true})
	refuseAll(guest, toSession, 403, "Chat access")
	call(c.user, &api.SetAgentPublicChat{AgentID: c.agentID, PublicChat: true})
	refuseAll(guest, toMemory, 403, "Write access")
	call(guest, uploadChunk(toSession, []byte("x"), 0, 1))
	call(guest, &api.CommitFileUpload{UploadID: toSession})
}

func TestChunkedUploadSurvivesAKillAndARestore(t *testing.T) {
	t.Parallel()
	server := newServer(t, "--replica-url", "file://"+t.TempDir())
	server.Env = []string{"SEED_AGENTS_MASTER_KEY=" + secrets.GenerateKey()}
	check(t, server.Start())
	c := newChat(t, server, startModel(t, echo))
	data := fileNoise(1, 2_000_000)
	id := call(c.user, c.uploadToSession(fragileName, int64(len(data)))).UploadID
	call(c.user, uploadChunk(id, data, 0, 1_300_001))

	server.Kill()
	check(t, server.Start())
	call(c.user, uploadChunk(id, data, 1_300_001, 1_300_050))

	check(t, server.Wipe())
	check(t, server.Start())
	call(c.user, uploadChunk(id, data, 1_300_050, len(data)))
	info := call(c.user, &api.CommitFileUpload{UploadID: id}).Attachment
	read := call(c.user, &api.ReadSessionAttachment{SessionID: c.sessionID, AttachmentID: attachmentID(data)})
	if read.Attachment != *info || info.Name != fragileName || !bytes.Equal(read.Data, data) {
		t.Errorf("the commit gave %+v, and the read %+v with %d bytes", info, read.Attachment, len(read.Data))
	}
}

// uploadStepAfter503 sends request while the replica is down, and again once it is back.
func uploadStepAfter503[R any](u *user, s3 *fakes3.Server, request api.Request[R]) *R {
	u.t.Helper()
	s3.SetDown(true)
	refuse(u, request, 503, "replica")
	s3.SetDown(false)
	for ctx := patient(u.t); ; {
		response, err := client.Call(ctx, u.Client, request)
		if err == nil {
			return response
		}
		wantRefusal(u.t, err, 503, "replica") // each try has waited for it
	}
}

func TestChunkedUploadStepsCanBeRetriedAfterA503(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	server := newServer(t, "--replica-url", s3.URL("uploads"))
	server.Env = append(s3.Env(), "SEED_AGENTS_MASTER_KEY="+secrets.GenerateKey())
	check(t, server.Start())
	c := newChat(t, server, startModel(t, echo))
	data := fileNoise(1, 100_000)
	id := call(c.user, c.uploadToMemory("file", int64(len(data)))).UploadID
	check(t, server.Stop())
	server.Args = append(server.Args, "--replica-wait-secs=1")
	check(t, server.Start())

	if received := uploadStepAfter503(c.user, s3, uploadChunk(id, data, 0, len(data))).Received; received != int64(len(data)) {
		t.Errorf("received %d", received)
	}
	uploadStepAfter503(c.user, s3, &api.CommitFileUpload{UploadID: id})
	c.wantFileBytes("file", data)
}
