package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// route is one vendor's way in to one API.
type route struct {
	vendor string
	api    *dialect
}

// gatewayPaths are where each hosted vendor's base URL leads.
var gatewayPaths = map[string]string{
	"openai": "/openai/v1", "openrouter": "/openrouter/v1", "deepseek": "/deepseek/v1", "groq": "/groq/v1", "xai": "/xai/v1",
	"anthropic": "/anthropic", "google": "/google/v1beta", "bedrock": "/bedrock", "vertex": "/vertex", "openai-subscription": "/codex",
}

// Gateways returns the TYPE=URL entries that lead every hosted provider type
// here, and their sign-ins to the server's Issuer if it has one.
func (s *Server) Gateways() (entries []string) {
	for vendor, path := range gatewayPaths {
		entries = append(entries, vendor+"="+s.listener.URL+path)
	}
	if s.issuer != nil {
		entries = append(entries, "openai-auth="+s.issuer.URL, "vertex-auth="+s.issuer.URL)
	}
	return entries
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	post := func(path, vendor string, api *dialect) {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) { s.complete(w, r, route{vendor, api}) })
	}
	list := func(path, vendor string, api *dialect, page func(*http.Request) any) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			if s.admits(w, r, nil, route{vendor, api}) {
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(page(r))
			}
		})
	}
	for _, vendor := range []string{"", "ollama", "openai", "openrouter", "deepseek", "groq", "xai"} {
		base := strings.TrimSuffix("/"+vendor, "/") + "/v1"
		post(base+"/chat/completions", vendor, chatAPI)
		list(base+"/models", vendor, chatAPI, s.openAIModels)
	}
	post("/openai/v1/responses", "openai", responsesAPI)
	post("/xai/v1/responses", "xai", responsesAPI)
	post("/codex/responses", "openai-subscription", responsesAPI)
	list("/codex/models", "openai-subscription", responsesAPI, s.codexModels)
	post("/anthropic/v1/messages", "anthropic", messagesAPI)
	list("/anthropic/v1/models", "anthropic", messagesAPI, s.anthropicModels)
	post("/google/v1beta/models/{model}", "google", geminiAPI)
	list("/google/v1beta/models", "google", geminiAPI, s.googleModels)
	post("/bedrock/model/{model}/invoke-with-response-stream", "bedrock", bedrockAPI)
	post("/vertex/v1/projects/"+Project+"/locations/{region}/publishers/google/models/{model}", "vertex", geminiAPI)
	post("/vertex/v1/projects/"+Project+"/locations/{region}/publishers/anthropic/models/{model}", "vertex", messagesAPI)
	return mux
}

// admits checks the credentials, where the server was given any for the vendor.
func (s *Server) admits(w http.ResponseWriter, r *http.Request, body []byte, to route) bool {
	got, want := r.Header.Get("Authorization"), "Bearer "+s.apiKey
	switch {
	case to.vendor == "anthropic":
		got, want = r.Header.Get("X-Api-Key"), s.apiKey
	case to.vendor == "google":
		got, want = r.Header.Get("X-Goog-Api-Key"), s.apiKey
	case to.vendor == "bedrock" && s.awsKey != nil && !strings.HasPrefix(got, "Bearer "):
		if err := s.awsKey.verify(r, body); err != nil {
			s.reject(w, to.api, http.StatusForbidden, err.Error())
			return false
		}
		return true
	case to.vendor == "vertex" || to.vendor == "openai-subscription":
		if s.issuer == nil || !s.issuer.accepts(r, to.vendor) { // not a rejection: tokens do lapse
			Failure(http.StatusUnauthorized, fmt.Sprintf("the token has expired: %q", got)).writeStatus(w, to.api)
			return false
		}
		return true
	}
	if s.apiKey != "" && got != want {
		// Some providers echo the key, which a client must not pass on.
		s.reject(w, to.api, http.StatusUnauthorized, fmt.Sprintf("incorrect API key provided: %q", got))
		return false
	}
	return true
}

type object = map[string]any

func (s *Server) openAIModels(*http.Request) any {
	var models []object
	for _, id := range s.models {
		models = append(models, object{"id": id, "object": "model", "owned_by": "fakemodel"})
	}
	return object{"object": "list", "data": models}
}

// codexModels lists in reverse, with the priorities that restore the order.
func (s *Server) codexModels(r *http.Request) any {
	if !r.URL.Query().Has("client_version") {
		return object{"error": "client_version is required"}
	}
	models := []object{{"slug": "hidden", "visibility": "hide"}}
	for i, id := range slices.Backward(s.models) {
		models = append(models, object{"slug": id, "display_name": strings.ToUpper(id), "priority": i, "visibility": "list"})
	}
	return object{"models": models}
}

// anthropicModels and googleModels list one model a page.
func (s *Server) anthropicModels(r *http.Request) any {
	at := slices.Index(s.models, r.URL.Query().Get("after_id")) + 1
	id := s.models[at]
	return object{"data": []object{{"id": id, "type": "model", "display_name": strings.ToUpper(id)}}, "has_more": at+1 < len(s.models), "last_id": id}
}

func (s *Server) googleModels(r *http.Request) any {
	at, _ := strconv.Atoi(r.URL.Query().Get("pageToken"))
	page := object{"models": []object{
		{"name": "models/embedder", "supportedGenerationMethods": []string{"embedContent"}},
		{"name": "models/" + s.models[at], "displayName": strings.ToUpper(s.models[at]), "supportedGenerationMethods": []string{"countTokens", "generateContent"}},
	}}
	if at+1 < len(s.models) {
		page["nextPageToken"] = strconv.Itoa(at + 1)
	}
	return page
}
