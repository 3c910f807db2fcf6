package integration

import (
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

const describeWorkspace = `find . -mindepth 1 -printf '%p %y %m %l\n' | sort; find . -type f | sort | xargs cksum`

func TestAKillMidCallLeavesMemoryAsItWas(t *testing.T) {
	t.Parallel()
	server := startCodeServer(t, "--allow-private-network", "--exec-max-concurrent=1")
	tr, gate := newTree(t, server), newCodeGate(t)
	before := tr.shell("mkdir dir; echo one > dir/a; echo two > b; " + describeWorkspace)

	tr.launch(task(executing("rm -r dir; echo owt > b; echo new > c; " + gate.wait())))
	receive(t, gate.arrived)
	queued := newTree(t, server)
	feed := queued.follow("sessions/"+queued.sessionID, 0)
	queued.launch(task(executing("echo ran >> log")))
	feed.linesUntil("call call")
	server.Kill()
	check(t, server.Start())

	tr.awaitRest()
	wantMention(t, tr.lastToolResult().Error, "outcome is unknown")
	wantSame(t, "memory", tr.memoryPaths()+" "+tr.noteAt("b"), "b dir dir/a two\n")
	wantSame(t, "the next workspace", tr.shell(describeWorkspace), before)
	wantSame(t, "the repeats of the call", len(gate.arrived), 0)
	pollUntil(t, "the dirty folder is gone", func() bool { return len(workspaceFolders(t, server, "c")) == 0 })

	queued.awaitRest()
	wantSame(t, "what the call that had no slot yet did", queued.noteAt("log"), "ran\n")
}

func TestCodeWithoutANetworkRunsAgainAfterAKill(t *testing.T) {
	t.Parallel()
	server := startCodeServer(t, "--exec-allow-network=off")
	tr := newTree(t, server)
	feed := tr.follow("sessions/"+tr.sessionID, 0)
	tr.launch(task(executing("echo once >> log; echo waiting; test -e go-on || sleep 80")))
	feed.until(func(frame client.Frame) bool {
		return frame.Patch.Activity != nil && frame.Patch.Activity.OutputTail != ""
	})
	call(tr.user, tr.fileWrite("go-on", nil))
	server.Kill()
	check(t, server.Start())
	tr.awaitRest()
	wantSame(t, "the result and the file", tr.lastToolResult().Summary+" "+tr.noteAt("log"), "Try it (1 file changed) once\n")
}

func TestAGitCheckoutSurvivesTheLossOfTheDisk(t *testing.T) {
	t.Parallel()
	b := s3Backup(t)
	c := b.chat(t, "--lease-ttl-secs=1")
	requireRuntimes(t, c.server, "shell")
	const git = "git() { command git -c user.name=Agent -c user.email=agent@example.com \"$@\"; }\n"
	c.shell(git + `
		git init -q repo; cd repo; mkdir src empty
		for i in $(seq 150); do echo $i > src/$i.txt; done
		head -c 1500K /dev/urandom > blob; printf '#!/bin/sh\necho runs' > run; chmod +x run; ln -s src/1.txt link
		git add -A; git commit -qm First`)
	c.shell(git + `cd repo; git gc -q; git mv src/2.txt moved.txt; git commit -qm Second; git clone -q . ../clone`)
	call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "clone/blob"})
	before := c.shell(describeWorkspace)

	check(t, c.server.Wipe())
	restored := b.machine(t, "--lease-ttl-secs=1")
	check(t, restored.Start())
	c = c.movedTo(restored)
	wantSame(t, "the workspace", c.shell(describeWorkspace), before)
	wantSame(t, "what git says", c.shell(`
		git -C clone fsck --full --strict; git -C clone status --short
		cd repo; git fsck --full --strict; git status --short; git log --format=%s; ./run; cat link`), " D blob\nSecond\nFirst\nruns\n1\n")
}
