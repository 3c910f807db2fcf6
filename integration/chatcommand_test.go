package integration

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

// noteTaker saves "remember ...", reads it back for "recall", and otherwise lists
// what it has been told in the session.
func noteTaker(r *fakemodel.Request) fakemodel.Response {
	note, remember := strings.CutPrefix(r.LastUserText(), "remember ")
	switch results := r.ToolResults(); {
	case len(results) > 0:
		var file struct{ Content string }
		_ = json.Unmarshal([]byte(results[0].Text), &file) // a write's result has no content
		return fakemodel.Response{Chunks: []string{"done", ": " + file.Content + "."}}
	case remember:
		return fakemodel.ToolCall("write", map[string]string{"address": "~/memory/note", "content": note})
	case note == "recall":
		return fakemodel.ToolCall("read", map[string]string{"address": "~/memory/note"})
	}
	return fakemodel.Text(strings.Join(r.UserTexts(), "|"))
}

func TestChatFollowsAContinuation(t *testing.T) {
	t.Parallel()
	l, model := newLaptop(t), startModel(t, func(r *fakemodel.Request) fakemodel.Response {
		if moved := strings.HasPrefix(r.Messages[1].Text, "<session_continuation>"); moved {
			return fakemodel.Text("there: " + r.LastUserText())
		}
		return calling(continuing(nil))
	})
	l.chat("one\ntwo\n", onModel(model)...).exit(0, "Continued in Next").wantAnswers("there: one\nthere: two\n")
	wantSame(t, "requests", model.Count(), 3)
}

func TestChatFromNothing(t *testing.T) {
	t.Parallel()
	l, model := newLaptop(t), startModel(t, noteTaker)

	l.chat("hello\n").exit(1, "Made your account's key", "no model", "OPENAI_API_KEY", "ollama pull", "--base-url", "seed-agents demo")
	if _, err := os.Stat(l.server.DataDir); err == nil {
		t.Error("a chat without a model made a data folder")
	}
	account := strings.TrimSpace(l.chat("", "--print-account").exit(0).stdout.String())

	first := l.chat("\ufeffremember café\r\n\none", onModel(model)...)
	first.exit(0, account, "starting one", "→ write ~/memory/note", "✓ Wrote").wantAnswers("done: .\nremember café|one\n")
	if strings.Contains(first.stderr.String(), "level=") {
		t.Errorf("the server's log is in the conversation:\n%s", first.stderr)
	}

	// The saved model wins over a key that happens to be set.
	l.chat("two\nrecall\n", "OPENAI_API_KEY=sk-unrelated").exit(0, "→ read").wantAnswers("two\ndone: café.\n")
	l.chat("three\n", "--continue", "--model", "other").exit(0, "> two", "done: café.").wantAnswers("two|recall|three\n")
	if last := model.Requests()[model.Count()-1]; last.Model != "other" {
		t.Errorf("the last request was for model %q", last.Model)
	}

	// The plain server finds the agent, and chat finds the plain server by its port.
	check(t, l.server.Start())
	port := l.server.URL()[strings.LastIndexByte(l.server.URL(), ':')+1:]
	l.chat("recall\n", "--server-port", port).exit(0, "Server   "+l.server.URL()).wantAnswers("done: café.\n")
	l.chat("recall\n").exit(1, "another seed-agents process", "--server")
}

func TestChatKeyFile(t *testing.T) {
	t.Parallel()
	l, path := newLaptop(t), filepath.Join(t.TempDir(), "new", "key")
	account := l.chat("", "--print-account", "--key-file", path).exit(0, path).stdout.String()
	l.chat("", "--print-account", "--key-file", path).exit(0).wantAnswers(account)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file is %v, %v", info, err)
	}

	l.server.Args = []string{"--allow-accounts", strings.TrimSpace(account), "--allow-private-network"}
	check(t, l.server.Start())
	words := onModel(startModel(t, echo), "--server", l.server.URL())
	l.chat("hi\n", append(words, "--key-file", path)...).exit(0).wantAnswers("echo: hi\n")
	l.chat("hi\n", words...).exit(1, "Account  z6Mk", "--allow-accounts")

	check(t, os.WriteFile(path, []byte("my diary"), 0o600))
	l.chat("", "--key-file", path).exit(1, "is not an account key")
	if kept, _ := os.ReadFile(path); string(kept) != "my diary" {
		t.Errorf("the file now holds %q", kept)
	}
}

// startOllama lists models that have the given capability, and passes chats to model.
func startOllama(t *testing.T, model *fakemodel.Server, names []string, capability map[string]string) string {
	target, err := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	check(t, err)
	routes := http.NewServeMux()
	routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("GET /api/tags", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"models":[{"name":"`+strings.Join(names, `"},{"name":"`)+`"}]}`)
	})
	routes.HandleFunc("POST /api/show", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Model string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		_, _ = io.WriteString(w, `{"capabilities":["`+capability[asked.Model]+`"]}`)
	})
	ollama := httptest.NewServer(routes)
	t.Cleanup(ollama.Close)
	return "OLLAMA_HOST=" + strings.TrimPrefix(ollama.URL, "http://")
}

func TestChatFindsAModel(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	owner := l.owner()
	check(t, l.server.Start())
	l.server.Env = append(l.server.Env, "SEED_AGENTS_SERVER_URL="+l.server.URL())
	whoAsks := func(r *fakemodel.Request) fakemodel.Response {
		return fakemodel.Text(r.Model + " [" + r.Header.Get("Authorization") + "]")
	}
	model, other := startModel(t, whoAsks), startModel(t, whoAsks)

	t.Run("Ollama", func(t *testing.T) {
		l := &laptop{t, l.server}
		capability := map[string]string{"vectors": "embedding", "small:latest": "completion", "able:8b": "tools"}
		useless := startOllama(t, model, []string{"vectors"}, capability)
		l.chat("hi\n", useless).exit(1, "no model that can call tools", "ollama pull")
		host := startOllama(t, model, []string{"vectors", "small:latest", "able:8b"}, capability)
		l.chat("hi\n", host, "--model", "absent").exit(1, `has no model "absent"`)
		l.chat("hi\n", host).exit(0).wantAnswers("able:8b []\n")
		l.chat("hi\n", host, "--agent", "Small", "--model", "small").exit(0).wantAnswers("small:latest []\n")
	})

	t.Run("a key goes only to its endpoint", func(t *testing.T) {
		l := &laptop{t, l.server}
		l.chat("hi\n", onModel(model, "OPENAI_API_KEY=sk-openai")...).exit(0).wantAnswers("fake []\n")
		l.chat("hi\n", onModel(model, "SEED_AGENTS_MODEL_API_KEY=sk-own")...).exit(0).wantAnswers("fake [Bearer sk-own]\n")
		l.chat("hi\n", onModel(other)...).exit(0).wantAnswers("fake []\n")
		l.chat("hi\n", onModel(model)...).exit(0).wantAnswers("fake [Bearer sk-own]\n")
	})

	t.Run("OpenAI", func(t *testing.T) {
		// No message is sent, so nothing is asked of OpenAI.
		(&laptop{t, l.server}).chat("", "OPENAI_API_KEY=sk-openai", "--agent", "Hosted").exit(0, "at OpenAI")
		if latest := call(owner, &api.ListModelProviders{}).Providers[0]; latest.Type != "openai" || !latest.HasSecrets {
			t.Errorf("the latest provider is %+v", latest)
		}
	})
}

func TestChatInputAndOutput(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\a\x1b[2J\u009b31m\rover\b"
	long := strings.Repeat("é", 20_000)
	model := startModel(t, func(r *fakemodel.Request) fakemodel.Response {
		switch text := r.LastUserText(); {
		case text == "long":
			return fakemodel.Text(long)
		case text == "fail":
			return fakemodel.Failure(http.StatusBadRequest, "no credit "+hostile)
		case len(r.ToolResults()) == 0:
			return fakemodel.ToolCall("read", map[string]string{"address": hostile})
		}
		return fakemodel.Text("a\tb\n" + hostile)
	})
	l := newLaptop(t)
	check(t, l.server.Start())
	words := onModel(model, "--server", l.server.URL())

	escapes := l.chat("attack\nfail\nnever sent\n", words...).exit(1, "→ read", "✗", "no credit")
	escapes.wantAnswers("a\tb\n␛]0;title␇␛[2J\ufffd31mover␈\n")
	if notes := escapes.stderr.String(); strings.ContainsAny(notes, "\x1b\a\u009b\r\b") {
		t.Errorf("control characters reached the terminal: %q", notes)
	}
	l.chat("long\n", words...).exit(0).wantAnswers(long + "\n")
	l.chat(strings.Repeat("x", 70_000), words...).exit(1, "65536")
	l.chat("\n\xff\n", words...).exit(1, "line 2", "UTF-8")
	l.chat("", "--base-url", model.URL).exit(1, "needs --model")
	l.chat("", "--base-url", "localhost:8080", "--model", "m").exit(1, "http://")
	l.chat("", "--server", strings.TrimSuffix(model.URL, "/v1")+"/nothing").exit(1, "no seed-agents server answers")
}

func TestChatOutlivesItsServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stop        func(*laptop)
		again, want string
	}{
		"killed":          {func(l *laptop) { l.server.Kill() }, "half an answer", "half an answer\n"},
		"stopped":         {func(l *laptop) { check(l.t, l.server.Stop()) }, "half an answer", "half an answer\n"},
		"answered afresh": {func(l *laptop) { l.server.Kill() }, "half a loaf", "half an ans\nhalf a loaf\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := startModel(t, fakemodel.Sequence(
				fakemodel.ToolCall("write", map[string]string{"address": "~/memory/note", "content": "x"}),
				fakemodel.Response{Text: "half an ans", Hang: true},
				fakemodel.Response{Chunks: strings.SplitAfter(c.again, " ")},
			))
			l := newLaptop(t)
			owner := l.owner()
			check(t, l.server.Start())
			run := l.chat("hello\n", onModel(model, "--server", steadyURL(t, l.server))...)
			run.stdout.await(t, "half an ans")

			c.stop(l)
			run.stderr.await(t, "lost the server")
			check(t, l.server.Start())

			run.exit(0).wantAnswers(c.want)
			if calls := strings.Count(run.stderr.String(), "→ write"); calls != 1 {
				t.Errorf("the call is shown %d times:\n%s", calls, run.stderr)
			}
			session := &chat{user: owner, sessionID: call(owner, &api.ListSessions{}).Sessions[0].ID}
			session.wantLog("user: hello", "call write", "result write", "assistant: "+c.again)
		})
	}
}

func TestChatContinuesATurnThatItsOwnDeathCutOff(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := startModel(t, fakemodel.Sequence(
		fakemodel.Response{Text: "half", Hang: true},
		fakemodel.Response{Chunks: []string{"half", " and half"}, Gate: release},
	))
	l := newLaptop(t)
	first := l.chat("hello\n", onModel(model)...)
	first.stdout.await(t, "half")
	check(t, first.command.Process.Kill())
	first.exit(-1)

	second := l.chat("", "--continue")
	second.stdout.await(t, "half")
	close(release)
	second.exit(0, "> hello").wantAnswers("half and half\n")
}
