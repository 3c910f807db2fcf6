package site

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
)

// An Account is what a site knows of a uid.
type Account struct {
	// Found is false for a uid that has published nothing to the site.
	Found bool `json:"-"`
	// Item has another uid than was asked for if that is an alias. Its metadata has name, icon and summary.
	Item
	// Raw is the account as the site sent it.
	Raw json.RawMessage `json:"-"`
}

// Account looks up a uid, following aliases.
func (c *Client) Account(ctx context.Context, uid string) (Account, error) {
	answer, raw, err := getRaw[struct {
		Type string
		Item
	}](ctx, c, "Account", params{"id": uid})
	if err == nil && answer.Type != "account" && answer.Type != "account-not-found" {
		err = c.nonsense("Account", fmt.Errorf("its type is %.40q", answer.Type))
	}
	return Account{Found: answer.Type == "account", Item: answer.Item, Raw: raw}, err
}

// A Contact is an account's own name for Subject. ID is a record id.
type Contact struct {
	ID      string `json:"id"`
	Account string `json:"account"`
	Subject string `json:"subject"`
	Name    string `json:"name"`
}

// AccountContacts returns the contacts that an account keeps.
func (c *Client) AccountContacts(ctx context.Context, uid string) ([]Contact, error) {
	return get[[]Contact](ctx, c, "AccountContacts", params{"__value": uid})
}

// A Capability lets Delegate publish in Account's space. ID is a CID.
type Capability struct {
	ID         string          `json:"id"`
	Issuer     string          `json:"issuer"`
	Delegate   string          `json:"delegate"`
	Account    string          `json:"account"`
	Path       string          `json:"path"`
	Role       hypermedia.Role `json:"role"`
	Label      string          `json:"label"`
	CreateTime Time            `json:"createTime,omitzero"`
}

// ListCapabilities returns the capabilities that cover an address, not those below it.
func (c *Client) ListCapabilities(ctx context.Context, target hypermedia.ID) ([]Capability, error) {
	answer, err := get[struct{ Capabilities []Capability }](ctx, c, "ListCapabilities", params{"targetId": target.String()})
	return answer.Capabilities, err
}

// A Domain is a host that serves a space.
type Domain struct {
	RegisteredAccountUID string
	IsGateway            bool
}

// GetDomain looks up a host name. An unknown one is [ErrNotFound].
func (c *Client) GetDomain(ctx context.Context, host string) (Domain, error) {
	return get[Domain](ctx, c, "GetDomain", params{"domain": host})
}
