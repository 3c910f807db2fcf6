package surface

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func fetch(t *testing.T, server *harness.Server, method, path string, body []byte) (*http.Response, []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, server.URL()+path, bytes.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", api.MediaType)
	response, err := server.HTTP().Do(request)
	check(t, err)
	data, err := io.ReadAll(response.Body)
	check(t, err)
	check(t, response.Body.Close())
	return response, data
}

// addActions adds the requests that the server knows, by sending each without fields.
func (f facts) addActions(t *testing.T, server *harness.Server, replies map[string]string) {
	for name, reply := range replies {
		body, err := envelope.Sign(principal.GenerateKey(), name, nil)
		check(t, err)
		if _, answer := fetch(t, server, http.MethodPost, "/api/message", body); !bytes.Contains(answer, []byte("Unsupported action")) { //nolint:bodyclose // fetch closes it
			f["action "+name] = reply
		}
	}
}

// addRoutes adds the routes that answer, and the shape of the timings, which package api does not declare.
func (f facts) addRoutes(t *testing.T, server *harness.Server) {
	sessionID := takeATurn(t, server)
	for _, prefix := range []string{"", "/agents", "/api", "/agents/api", "/hm/api/agents", "/hm/api/apps"} {
		for _, route := range []string{"POST /message", "OPTIONS /message", "GET /ws", "GET /health", "GET /version", "GET /metrics", "GET /perf", "GET /perf/sessions/{id}"} {
			method, path, _ := strings.Cut(route, " ")
			response, body := fetch(t, server, method, prefix+strings.Replace(path, "{id}", sessionID, 1), nil) //nolint:bodyclose // fetch closes it
			if response.StatusCode == http.StatusNotFound {
				continue
			}
			mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
			f["route "+method+" "+prefix+path] = strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", mediaType))
			if prefix == "/api" && strings.HasPrefix(path, "/perf") {
				var report any
				check(t, json.Unmarshal(body, &report))
				f.addShape("sends "+path, report)
			}
		}
	}
}

func takeATurn(t *testing.T, server *harness.Server) (sessionID string) {
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.ToolCall("read", `{"address":"~/memory"}`), fakemodel.Text("Done.")))
	defer model.Close()
	c, err := server.Client(principal.GenerateKey())
	check(t, err)
	agentID, err := harness.CreateAgent(t.Context(), c, model.URL)
	check(t, err)
	session, err := client.Call(t.Context(), c, &api.CreateSession{AgentID: agentID})
	check(t, err)
	_, err = client.Call(t.Context(), c, harness.Message(session.SessionID, "Look."))
	check(t, err)
	return session.SessionID
}

var keyedByName = regexp.MustCompile(`\.(metrics|counters|tools)$`)

func (f facts) addShape(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if keyedByName.MatchString(key) {
				name = "*"
			}
			f.addShape(key+"."+name, field)
		}
	case []any:
		for _, item := range value {
			f.addShape(key+"[]", item)
		}
	case string:
		f[key] = "text"
	case float64:
		f[key] = "number"
	default:
		f[key] = fmt.Sprintf("%T", value)
	}
}

var (
	// A flag in help: its name, the placeholder that a switch lacks, and a variable that does not follow from the name.
	helpedFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z-]+)( \S+)?.*?(?:\[(SEED_AGENTS_\w+)\])?$`)
	helpedCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	writtenFlag   = regexp.MustCompile("`--([a-z-]+)")
	readVariable  = regexp.MustCompile(`"(SEED_AGENTS_\w+)"`)
)

// addCommandLine adds commands, flags and variables.
func (f facts) addCommandLine(t *testing.T, server *harness.Server, words ...string) {
	output, err := server.Command(append(words, "--help")...).Output()
	check(t, err)
	for _, flag := range helpedFlag.FindAllStringSubmatch(string(output), -1) {
		name := strings.Join(append(words, "--"+flag[1]), " ")
		if f["flag "+name] = ""; flag[2] == "" {
			f["switch "+name] = ""
		}
		if len(words) == 0 && !slices.Contains([]string{"help", "version", "exec-selfcheck"}, flag[1]) {
			variable := "SEED_AGENTS_" + strings.ToUpper(strings.ReplaceAll(flag[1], "-", "_"))
			f["variable "+cmp.Or(flag[3], variable)] = ""
		}
	}
	_, commands, _ := strings.Cut(string(output), "Usage:")
	commands, _, _ = strings.Cut(commands, "Flags:")
	for _, command := range helpedCommand.FindAllStringSubmatch(commands, -1) {
		if command[1] != "help" && command[1] != "completion" {
			f.addCommandLine(t, server, append(slices.Clone(words), command[1])...)
		}
	}
}

// addUnlisted adds what help leaves out: the documented flags that the server
// accepts, and the variables that have no flag.
func (f facts) addUnlisted(t *testing.T, server *harness.Server) {
	for _, flag := range writtenFlag.FindAllStringSubmatch(read(t, "../../docs/configuration.md"), -1) {
		if key := "flag --" + flag[1]; !f.has(key) && server.Command("--"+flag[1]+"=1", "--help").Run() == nil {
			f[key] = ""
		}
	}
	check(t, filepath.WalkDir("../../app", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "testeffects.go") {
			for _, variable := range readVariable.FindAllStringSubmatch(read(t, path), -1) {
				f["variable "+variable[1]] = ""
			}
		}
		return err
	}))
}
