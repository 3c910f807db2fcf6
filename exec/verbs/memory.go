package verbs

import (
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/memory"
)

const memoryPrefix = "~/memory"

type memoryAddress struct{ db *database.DB }

// Memory is the address of the calling agent's files.
func Memory(db *database.DB) Address {
	m := memoryAddress{db}
	return Address{
		Prefix: memoryPrefix,
		Read: &Handler{
			Class: tool.Repeatable, Plan: m.planRead,
			Help: "~/memory/<path>: a file's text, or a directory's entries. options.offset skips that many bytes or entries.",
		},
		Write: &Handler{
			Class: tool.Atomic, Plan: m.planWrite,
			Help: "~/memory/<path>: content replaces the whole file, and parents are created. options.delete: true removes a file or directory.",
		},
	}
}

func memoryOf(call tool.Call) memory.Of {
	return memory.Of{Owner: call.Account, AgentID: call.AgentID}
}
