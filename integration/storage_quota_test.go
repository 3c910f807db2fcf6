package integration

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

const (
	storageQuota     = 2 << 20
	storageQuotaFlag = "--quota-storage-mib"
)

func TestStorageQuota(t *testing.T) {
	t.Parallel()
	server, model := startServer(t, storageQuotaFlag+"=2", "--allow-private-network"), startModel(t, echo)
	for name, scenario := range map[string]func(*chat){
		"stops every way in":         storageQuotaStopsEveryWayIn,
		"lets files be replaced":     storageQuotaLetsFilesBeReplaced,
		"gets back what goes":        storageQuotaGetsBackWhatGoes,
		"gets back a refused commit": storageQuotaGetsBackARefusedCommit,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(newChat(t, server, model))
		})
	}
}

// wantStorageUsed finds the usage to the byte, by what an upload may declare.
func (c *chat) wantStorageUsed(used int64) {
	c.t.Helper()
	room := storageQuota - used - files.EntryCost
	refuse(c.user, c.uploadToMemory("probe", room+1), 413, storageQuotaFlag)
	call(c.user, &api.AbortFileUpload{UploadID: call(c.user, c.uploadToMemory("probe", room)).UploadID})
}

func storageQuotaStopsEveryWayIn(c *chat) {
	guest, host := newUser(c.t, c.server), startFileHost(c.t)
	call(c.user, &api.InviteAgentCollaborator{AgentID: c.agentID, AccountID: guest.id, Role: api.RoleWriter})
	call(guest, &api.AcceptAgentInvite{AgentID: c.agentID})
	open, attached := call(c.user, c.uploadToMemory("open", 10)).UploadID, c.attachFile("a", []byte("a"))
	call(guest, c.fileWrite("full", fileNoise(1, storageQuota-2*files.EntryCost-1)))

	refuse(c.user, c.fileWrite("empty", nil), 413, "storage quota of 2 MiB")
	refuse(guest, c.fileWrite("empty", nil), 413, storageQuotaFlag)
	refuse(c.user, &api.UploadSessionAttachment{SessionID: c.sessionID, Name: "b", Content: []byte("b")}, 413, storageQuotaFlag)
	refuse(c.user, c.uploadToSession("b", 1), 413, storageQuotaFlag)
	refuse(c.user, uploadChunk(open, []byte("b"), 0, 1), 413, storageQuotaFlag)
	refuse(c.user, c.fileDownload(host.URL, ""), 413, storageQuotaFlag)
	refused := fileOutcome{Error: storageQuotaFlag}
	c.wantFileOutcome(c.fileVerb("write", map[string]any{"address": "~/memory/note", "content": ""}), refused)
	c.wantFileOutcome(c.saveFrom("", "fromUrl", host.URL), refused)
	c.wantFileOutcome(c.saveFrom("", "fromAttachment", attached.ID), refused)
	c.attachFile("the same bytes", []byte("a"))
}

func storageQuotaLetsFilesBeReplaced(c *chat) {
	const size = storageQuota - files.EntryCost
	call(c.user, c.fileWrite("full", fileNoise(1, size)))
	call(c.user, c.fileWrite("full", fileNoise(2, size)))
	data := fileNoise(3, size+1)
	refuse(c.user, c.fileWrite("full", data), 413, storageQuotaFlag)
	id := call(c.user, c.uploadToMemory("full", size)).UploadID
	call(c.user, uploadChunk(id, data, 0, size))
	call(c.user, &api.CommitFileUpload{UploadID: id})
	c.wantFileBytes("full", data[:size])

	c.wantFileOutcome(c.fileVerb("write", map[string]any{"address": "~/memory/full", "content": "short"}), fileOutcome{Path: "full", Size: 5})
	c.wantStorageUsed(5 + files.EntryCost)
}

func storageQuotaGetsBackWhatGoes(c *chat) {
	data := fileNoise(1, 700_000)
	refuse(c.user, c.fileDownload(startFileHost(c.t).URL+"?noise=5000000", ""), 413, storageQuotaFlag)
	c.wantStorageUsed(0)

	id := call(c.user, c.uploadToMemory("open", 1<<20)).UploadID
	call(c.user, uploadChunk(id, data, 0, len(data)))
	c.attachFile("a", data)
	call(c.user, c.fileWrite("a/b/empty", nil))
	c.wantStorageUsed(1_400_000 + 4*files.EntryCost)
	call(c.user, &api.AbortFileUpload{UploadID: id})
	call(c.user, &api.DeleteSession{SessionID: c.sessionID})
	call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "a/b"})
	c.wantStorageUsed(files.EntryCost)

	c.newSession().attachFile("a", data)
	call(c.user, &api.DeleteAgent{AgentID: c.agentID})
	c.agentID = call(c.user, &api.CreateAgent{Definition: harness.Definition()}).AgentID
	c.wantStorageUsed(0)
}

// stagedDownloadHost sends over a MiB, and calls meanwhile once that counts
// against c's quota.
func stagedDownloadHost(c *chat, meanwhile func() error) string {
	ctx := patient(c.t)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(fileNoise(1, 1_200_000))
		w.(http.Flusher).Flush()
		// Every try is refused, and says how much is in use.
		for usage := ""; !strings.Contains(usage, "has 1.0 MiB") && ctx.Err() == nil; {
			_, err := client.Call(ctx, c.Client, c.uploadToMemory("probe", storageQuota))
			usage = fmt.Sprint(err)
		}
		if err := errors.Join(ctx.Err(), meanwhile()); err != nil {
			c.t.Error(err)
		}
	}))
	c.t.Cleanup(host.Close)
	return host.URL
}

func storageQuotaGetsBackARefusedCommit(c *chat) {
	url := stagedDownloadHost(c, func() error {
		_, err := client.Call(patient(c.t), c.Client, c.fileWrite("taken.bin/file", nil))
		return err
	})
	refuse(c.user, c.fileDownload(url, "taken.bin"), 400, "is a directory")
	call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "taken.bin"})
	c.wantStorageUsed(0)

	c.wantFileOutcome(c.saveFrom("taken.bin", "fromUrl", url), fileOutcome{Error: "is a directory"})
	// A tool's job frees its bytes just after it has stored its result.
	for ctx := patient(c.t); ; {
		_, err := client.Call(ctx, c.Client, c.uploadToMemory("probe", storageQuota-3*files.EntryCost))
		if err == nil {
			return
		}
		wantRefusal(c.t, err, 413, storageQuotaFlag)
	}
}

func TestStorageQuotaGetsBackAWriteThatAKillCutShort(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo, storageQuotaFlag+"=2", "--allow-private-network")
	killed := make(chan struct{})
	begin(c.user, c.fileDownload(stagedDownloadHost(c, func() error {
		c.server.Kill()
		close(killed)
		return nil
	}), ""))
	receive(t, killed)
	check(t, c.server.Start())
	c.wantStorageUsed(0)
}
