// This example signs requests with the Go client: first as an account, then as a
// device that the account has delegated to. It needs a local server.
//
//	go run ./docs/examples/go http://127.0.0.1:3050
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func main() {
	server := "http://127.0.0.1:3050"
	if len(os.Args) > 1 {
		server = os.Args[1]
	}
	ctx := context.Background()

	// A new key is a new account. Keep ownerKey.Seed() to use it again.
	ownerKey := principal.GenerateKey()
	owner := must(client.New(server, ownerKey))
	fmt.Println("account", owner.Account())
	must(client.Call(ctx, owner, &api.SetModelProvider{Name: "local", Provider: api.ModelProviderConfig{Type: "ollama"}}))
	must(client.Call(ctx, owner, &api.CreateAgent{ClientRequestID: "first-agent", Definition: api.AgentDefinition{
		Name: "Helper", SystemPrompt: api.Prompt{Markdown: "Be brief."}, ModelProvider: "local", Model: "qwen3",
	}}))

	// The owner signs a capability for the device, which never sees the owner's key.
	deviceKey := principal.GenerateKey()
	grant := must(envelope.IssueCapability(ownerKey, envelope.Grant{Delegate: deviceKey.Principal(), Role: envelope.RoleAgent, Label: "Laptop"}))
	device := must(client.New(server, deviceKey, client.WithAccount(owner.Account(), grant)))
	listed := must(client.Call(ctx, device, &api.ListAgents{}))
	fmt.Println("the device sees", listed.Agents[0].Definition.Name)

	must(client.Call(ctx, owner, &api.RevokeSigner{SignerID: deviceKey.Principal().String()}))
	_, err := client.Call(ctx, device, &api.ListAgents{})
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		log.Fatalf("the revoked device was not refused: %v", err)
	}
	fmt.Println("once revoked it gets", refusal.Status)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
