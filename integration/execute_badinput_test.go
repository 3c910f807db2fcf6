package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Each of these programs stops by itself, well before it could harm the host, should a limit fail.
func TestHostileCodeEndsAsAResult(t *testing.T) {
	t.Parallel()
	server := startCodeServer(t, "--exec-memory-mib=96", "--exec-max-processes=48", "--exec-tmp-mib=8", "--quota-storage-mib=16")
	requireRuntimes(t, server, "python")

	for name, hostile := range map[string]struct {
		runtime, code string
		contained     func(executed) bool
	}{
		"a fork loop": {"shell", `for i in $(seq 400); do sleep 60 & done; echo all started`, func(e executed) bool {
			return !e.Success && strings.Contains(e.Stderr, "fork") && e.Stdout == ""
		}},
		"a memory hog": {"python", "held = [b'x' * (8 << 20) for _ in range(60)]\nprint('all held')", func(e executed) bool {
			return !e.Success && strings.Contains(strings.ToLower(e.Stderr), "memory") && e.Stdout == ""
		}},
		"a disk filler": {"shell", `for i in $(seq 40); do head -c 2M /dev/zero > $i; sleep 0.01; done; sleep 80`, func(e executed) bool {
			return e.ExitCode == -1 && strings.Contains(e.Stderr, "quota of 16 MiB") && strings.Contains(e.NotSaved, "quota")
		}},
		"one huge file": {"shell", `head -c 200M /dev/zero > big`, func(e executed) bool {
			return !e.Success && strings.Contains(e.NotSaved, "quota")
		}},
		"a flood of empty files": {"shell", `seq 6000 | xargs touch; sleep 80`, func(e executed) bool {
			return e.ExitCode == -1 && strings.Contains(e.NotSaved, "quota")
		}},
		"a filler of /tmp": {"shell", `head -c 64M /dev/zero > /tmp/big`, func(e executed) bool {
			return strings.Contains(e.Stderr, "No space left")
		}},
		"endless output": {"shell", `yes | head -c 1G`, func(e executed) bool {
			return e.ExitCode == -1 && e.Truncated && strings.HasPrefix(e.Stdout, "y\ny\n") && strings.Contains(e.Stderr, "printing")
		}},
		"invalid UTF-8": {"shell", `printf 'a\377b\000\342\202'; printf '\300' >&2; touch "$(printf '\377')"`, func(e executed) bool {
			return e.Success && e.Stdout == "a\uFFFDb\x00\uFFFD" && e.Stderr == "\uFFFD" && strings.Contains(fmt.Sprint(e.NotKept), "UTF-8")
		}},
	} {
		treeScenario(t, server, name, func(t *testing.T, tr *tree) {
			tr.shell("echo kept > note")
			result := tr.startCode("execute", codeInput(hostile.runtime, hostile.code))
			bystander := newChat(t, server, tr.model)
			bystander.say("anyone there?")
			bystander.wantEchoes("anyone there?")
			if e := result(); e.Error != "" || !hostile.contained(e) {
				t.Errorf("the result is %.1000s", fmt.Sprintf("%+v", e))
			}
			wantSame(t, "memory and the next workspace", tr.memoryPaths()+" "+tr.shell("cat *"), "note kept\n")
		})
	}
}

func TestCodeSeesNothingOfTheServer(t *testing.T) {
	t.Parallel()
	key, server := secrets.GenerateKey(), newServer(t)
	keyFile := filepath.Join(t.TempDir(), "master.key")
	check(t, os.WriteFile(keyFile, []byte(key), 0o644))
	server.Env = []string{"SEED_AGENTS_MASTER_KEY_FILE=" + keyFile, "OPERATOR_SECRET=swordfish"}
	check(t, server.Start())
	requireRuntimes(t, server, "shell")
	c := newChat(t, server, startModel(t, echo))
	other := newChat(t, server, c.model)
	other.shell("echo theirs > neighbour.txt")
	second := *c
	second.agentID = call(c.user, &api.CreateAgent{Definition: call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Definition}).AgentID
	second.newSession().shell("echo theirs > neighbour.txt")
	neighbours := workspaceFolders(t, server, "neighbour.txt")
	wantSame(t, "the other agents' files on the host", len(neighbours), 2)

	wantSame(t, "the files that code finds", c.shell(`
		touch own.txt
		for path in `+strings.Join(append(neighbours, server.DBPath(), keyFile, server.DataDir), " ")+`; do
			if [ -e "$path" ]; then echo "$path"; fi
		done
		find / \( -path /proc -o -path /usr \) -prune -o \( -name own.txt -o -name neighbour.txt -o -name 'agents.sqlite*' -o -name master.key \) -print 2>/dev/null || true
		ls -l /proc/*/fd/ 2>/dev/null | grep -e sqlite -e master.key || true`), "/workspace/own.txt\n")

	environments := c.shell(`env; cat /proc/*/environ /proc/*/cmdline 2>/dev/null | tr '\0' '\n'`)
	wantMention(t, environments, "HOME=")
	for _, secret := range []string{"swordfish", "SEED_AGENTS", key} {
		wantSame(t, "whether code sees "+secret, strings.Contains(environments, secret), false)
	}

	private := newCodeGate(t)
	private.open()
	e := c.execute("shell", private.wait()+"; curl -sS --noproxy '*' "+private.URL)
	wantMention(t, e.Stderr, "403", "connect")
	wantSame(t, "the requests that the private server got", len(private.arrived), 0)
}
