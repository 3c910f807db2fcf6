package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/seed-agents/seed-agents/wire/api"
)

// recipeFiles tell people how to start the server, and nothing compiles them.
var recipeFiles = []string{"Dockerfile", "app/image/entrypoint.sh", "fly.toml", "docs/deploy.md"}

func readRecipe(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", name))
	check(t, err)
	return string(text)
}

// recipeMatches returns the first group of each match, and fails if there is none.
func recipeMatches(t *testing.T, pattern, text string) (groups []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	if len(groups) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return groups
}

// recipeBlocks returns the code blocks in one language from the deployment guide.
func recipeBlocks(t *testing.T, language string) []string {
	return recipeMatches(t, "(?s)```"+language+"\n(.*?)```", readRecipe(t, "docs/deploy.md"))
}

func recipeHelp(t *testing.T) string {
	help, err := newServer(t).Command("--help").Output()
	check(t, err)
	return string(help)
}

// recipeVariables returns the variables of the settings in help.
func recipeVariables(t *testing.T, help string) []string {
	variables := recipeMatches(t, `(?:\[|set )(SEED_AGENTS_\w+)`, help)
	for _, line := range recipeMatches(t, `(?m)^  --(.*)`, help) {
		if name, _, _ := strings.Cut(line, " "); !strings.Contains(line, "[SEED_AGENTS_") {
			variables = append(variables, "SEED_AGENTS_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
		}
	}
	return variables
}

func TestRecipesUseOnlyWhatTheServerKnows(t *testing.T) {
	t.Parallel()
	var all string
	for _, name := range recipeFiles {
		all += readRecipe(t, name)
	}
	help := recipeHelp(t)
	// Help leaves out the variables that describe a build. TestImageVersionVariables covers them.
	build := recipeMatches(t, `(SEED_AGENTS_\w+)=\$\{`, readRecipe(t, "Dockerfile"))

	for _, c := range []struct {
		kind, pattern string
		known         []string
	}{
		{"variable", `(SEED_AGENTS_\w+)`, append(recipeVariables(t, help), build...)},
		{"flag", "\\(`(--[a-z-]+)`\\)", recipeMatches(t, `(?m)^  (--[a-z-]+)`, help)},
		{"command", "(?m)(?:[`\"/]|^|seed-agents )seed-agents\"?,? \"?([a-z]+)[`\" \n]", recipeMatches(t, `(?m)^  ([a-z]+) `, help)},
		{"port", `(?:EXPOSE |internal_port = |127\.0\.0\.1:(?:\d+:)?)(\d+)`, recipeMatches(t, `--server-port .*\(default (\d+)\)`, help)},
	} {
		for _, used := range recipeMatches(t, c.pattern, all) {
			if !slices.Contains(c.known, used) {
				t.Errorf("a recipe uses the %s %s, and the server has only %v", c.kind, used, c.known)
			}
		}
	}
}

func TestEveryRecipeSetsAccountsAndMasterKey(t *testing.T) {
	t.Parallel()
	fly := recipeMatches(t, `(fly secrets set .*)`, readRecipe(t, "docs/deploy.md"))
	for _, settings := range append(recipeBlocks(t, "ini"), fly...) {
		if !strings.Contains(settings, "SEED_AGENTS_ALLOW_ACCOUNTS=") || !strings.Contains(settings, "SEED_AGENTS_MASTER_KEY=") {
			t.Errorf("these settings lack the accounts or the master key:\n%s", settings)
		}
	}
}

func TestImageVersionVariables(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	for _, assignment := range recipeMatches(t, `(SEED_AGENTS_\w+=\$\{\w+\})`, readRecipe(t, "Dockerfile")) {
		server.Env = append(server.Env, os.Expand(assignment, strings.ToLower))
	}
	check(t, server.Start())
	got, err := newUser(t, server).Version(patient(t))
	check(t, err)
	want := api.Version{
		Version: "version", Commit: "commit", Branch: "branch", Date: "date",
		Protocol: api.Protocol, MinClientProtocol: api.MinClientProtocol,
	}
	if *got != want || len(server.Env) != 4 {
		t.Fatalf("with %v the version is %+v", server.Env, got)
	}
}

func TestImageBuildsWithTheModulesGo(t *testing.T) {
	t.Parallel()
	image := recipeMatches(t, `GO_IMAGE=golang:(\d+\.\d+)`, readRecipe(t, "Dockerfile"))[0]
	if module := recipeMatches(t, `(?m)^go (\d+\.\d+)`, readRecipe(t, "go.mod"))[0]; image != module {
		t.Fatalf("the image builds with Go %s, and go.mod asks for %s", image, module)
	}
}

func TestFlyConfigFitsTheServer(t *testing.T) {
	t.Parallel()
	var fly struct {
		Env     map[string]string
		Mounts  []struct{ Destination string }
		Service struct {
			Port   int `toml:"internal_port"`
			Checks []struct{ Method, Path string }
		} `toml:"http_service"`
	}
	_, err := toml.Decode(readRecipe(t, "fly.toml"), &fly)
	check(t, err)
	if len(fly.Mounts) != 1 || len(fly.Service.Checks) != 1 {
		t.Fatalf("want one volume and one health check, got %+v", fly)
	}
	dockerfile := readRecipe(t, "Dockerfile")
	for pattern, want := range map[string]string{
		`SEED_AGENTS_DATA_DIR=(\S+)`: fly.Mounts[0].Destination,
		`VOLUME (\S+)`:               fly.Mounts[0].Destination,
		`EXPOSE (\S+)`:               strconv.Itoa(fly.Service.Port),
	} {
		if got := recipeMatches(t, pattern, dockerfile)[0]; got != want {
			t.Errorf("the Dockerfile has %s for %s, and fly.toml has %s", got, pattern, want)
		}
	}

	server := newServer(t, "--allow-accounts=*")
	for name, value := range fly.Env {
		server.Env = append(server.Env, name+"="+value)
	}
	check(t, server.Start())
	probe := fly.Service.Checks[0]
	request, err := http.NewRequestWithContext(patient(t), probe.Method, server.URL()+probe.Path, nil)
	check(t, err)
	response, err := server.HTTP().Do(request)
	check(t, err)
	check(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", probe.Method, probe.Path, response.Status)
	}
}
