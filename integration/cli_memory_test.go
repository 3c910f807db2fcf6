package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
)

func TestCommandsForMemory(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--quota-storage-mib", "24")

	consoleScenario(t, server, "a folder goes there and back", func(t *testing.T, c *console) {
		large := string(fileNoise(1, 17<<20))
		files := map[string]string{"empty": "", "deep/er/é ü.txt": "text\r\n", "large.bin": large}
		for name, content := range files {
			c.writeFile("notes/"+name, content)
		}
		check(t, os.Symlink(filepath.Join(c.dir, c.writeFile("private", "key")), filepath.Join(c.dir, "notes", "link")))
		c.pipe("", "memory", "upload", c.agentID, "notes").exit(0, "Skipped notes/link", "Uploaded ", " of 18 MB (").wantAnswers("Uploaded 3 files (18 MB).\n")
		var paths []string
		for _, entry := range printedJSON[[]api.AgentMemoryEntry](c, "memory", "list", c.agentID, "-r") {
			paths = append(paths, entry.Path)
		}
		wantSame(t, "memory", strings.Join(paths, ","), "notes,notes/deep,notes/deep/er,notes/deep/er/é ü.txt,notes/empty,notes/large.bin")

		c.pipe("", "memory", "download", c.agentID, "~/memory/notes", "copy").exit(0, "Downloaded ", " of 18 MB (")
		for name, content := range files {
			if c.readFile("copy/"+name) != content {
				t.Errorf("%s came back changed", name)
			}
		}

		c.writeFile("second.bin", string(fileNoise(2, 9<<20)))
		c.fails(2, "quota", "memory", "upload", c.agentID, "second.bin")
		c.fails(2, "all that is in the folder", "memory", "delete", c.agentID, "notes")
		c.ok("memory", "delete", c.agentID, "notes", "--yes")
		wantSame(t, "memory", c.memoryPaths(), "")
	})

	consoleScenario(t, server, "where a file lands", func(t *testing.T, c *console) {
		c.writeFile("a.txt", "A")
		c.ok("memory", "upload", c.agentID, "a.txt", "docs/")
		c.ok("memory", "upload", c.agentID, c.writeFile("b.txt", "B"), "docs")
		c.pipe("C", "memory", "upload", c.agentID, "-", "docs/c.txt").exit(0)
		wantSame(t, "the files", c.noteAt("docs/a.txt")+c.noteAt("docs/b.txt")+c.noteAt("docs/c.txt"), "ABC")
		c.fails(3, `did you mean "docs/a.txt"?`, "memory", "cat", c.agentID, "docs/a.text")
		c.fails(2, `".."`, "memory", "upload", c.agentID, "a.txt", "../a.txt")

		c.fails(5, "--force", "memory", "download", c.agentID, "docs/c.txt", "a.txt")
		wantSame(t, "the local file", c.readFile("a.txt"), "A")
		c.ok("memory", "download", c.agentID, "docs/c.txt", "a.txt", "--force")
		c.ok("memory", "download", c.agentID, "docs/c.txt")
		c.ok("memory", "download", c.agentID, "/")
		wantSame(t, "the local files", c.readFile("a.txt")+c.readFile("c.txt")+c.readFile("memory/docs/b.txt"), "CCB")
	})

	consoleScenario(t, server, "a bad name stops an upload before it starts, and a link takes no download elsewhere", func(t *testing.T, c *console) {
		c.writeFile("up/a", "fine")
		c.writeFile(`up/b\c`, "not")
		c.fails(2, "cannot keep its name", "memory", "upload", c.agentID, "up")
		wantSame(t, "memory", c.memoryPaths(), "")

		outside := t.TempDir()
		check(t, os.Symlink(outside, filepath.Join(c.dir, "up", "out")))
		call(c.user, c.fileWrite("out/planted", []byte("x")))
		c.fails(1, "out", "memory", "download", c.agentID, "/", "up")
		planted, err := os.ReadDir(outside)
		check(t, err)
		wantSame(t, "files outside", len(planted), 0)
	})
}
