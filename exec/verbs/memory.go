package verbs

import (
	"net/http"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/memory"
)

const (
	memoryPrefix = "~/memory"
	// downloadPermission is apart from write.memory, since it reaches the web.
	downloadPermission = "write.download"
)

const memoryGuide = `write ~/memory/<path> takes exactly one of:
- content: the whole new text. There is no append, so read the file first. Parent directories are created.
- options.fromUrl: an http(s) URL to download. Without a path it lands in downloads/.
- options.fromAttachment: the id of a file sent in this session. Without a path it lands in attachments/.
- options.delete: true, which removes a file, or a directory with all in it.

Every session of this agent shares the memory, and its users can see and edit it. In a reply, ![alt](~/memory/<path>) shows an image and [text](~/memory/<path>) links a file.`

// MemoryConfig is what the memory address works with.
type MemoryConfig struct {
	DB *database.DB
	// Web reaches the addresses that models choose.
	Web *http.Client
	// QuotaMiB is each account's storage quota, or zero for none.
	QuotaMiB int
}

type memoryAddress MemoryConfig

// Memory is the address of the calling agent's files.
func Memory(config MemoryConfig) Address {
	m := memoryAddress(config)
	return Address{
		Prefix: memoryPrefix, Guides: map[string]string{"memory": memoryGuide},
		Read: &Handler{
			Class: tool.Repeatable, Plan: m.planRead,
			Help: "~/memory/<path>: a file's text, or a directory's entries. options.offset skips that many bytes or entries.",
		},
		Write: &Handler{
			Class: tool.Atomic, Plan: m.planWrite, Permissions: []string{downloadPermission},
			Help: "~/memory/<path>: content replaces the whole file, and parents are created. Instead of content, " +
				"options.fromUrl downloads a URL, options.fromAttachment saves an attachment by id (the path is optional for both), " +
				"and options.delete: true removes a file or directory.",
		},
	}
}

func memoryOf(call tool.Call) memory.Of {
	return memory.Of{Owner: call.Account, AgentID: call.AgentID}
}
