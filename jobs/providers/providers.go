// Package providers turns an account's stored providers into models, with that
// account's credentials and no others, and keeps its subscription signed in.
//
// Not for import outside this module.
package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/sync/singleflight"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// Directory opens providers.
type Directory struct {
	DB    *database.DB
	Vault *secrets.Vault
	// Base has what every model shares: its Catalog, Gateways, Memory and HTTP.
	Base llm.Config
	// Subscriptions says that the operator allows ChatGPT sign-in.
	Subscriptions bool
	// BeforeEffect returns once everything committed would survive the loss of
	// this machine, and no other server has taken over.
	BeforeEffect func(context.Context) error

	refreshes singleflight.Group
}

// Misconfigured is a provider that cannot work until its owner changes something.
type Misconfigured struct{ message string }

func (m *Misconfigured) Error() string { return m.message }

func misconfigured(provider, format string, args ...any) error {
	return &Misconfigured{"Model provider " + provider + " " + fmt.Sprintf(format, args...)}
}

// Open returns a model and its provider's type. It uses no network.
// The error may be store.ErrNoProvider or a *Misconfigured.
func (d *Directory) Open(q database.Reader, account string, choice api.ModelOverride) (_ llm.Model, providerType string, _ error) {
	config, err := d.configOf(q, account, choice.Provider)
	if err != nil {
		return nil, "", err
	}
	config.Model, config.ReasoningLevel = choice.Model, choice.ReasoningLevel
	model, err := llm.Open(config)
	if err != nil {
		return nil, "", misconfigured(choice.Provider, "cannot be used: %v", err)
	}
	return model, config.Type, nil
}

// Describe returns a model's traits as one of account's providers serves it. It needs no credentials.
func (d *Directory) Describe(account string, provider store.Provider, model string) llm.Traits {
	config := d.settingsOf(account, provider)
	config.Model = model
	return config.Traits()
}

// Configure returns base with a provider's settings, but not its credentials or its defaults.
func Configure(base llm.Config, p api.ModelProviderConfig) llm.Config {
	base.Type, base.BaseURL, base.Region, base.Project = p.Type, p.BaseURL, p.Region, p.Project
	base.Vision, base.StoreResponses = p.Vision, p.StoreResponses
	return base
}

func (d *Directory) settingsOf(account string, provider store.Provider) llm.Config {
	config, stored := Configure(d.Base, provider.Config), provider.Config
	if stored.AuthMode == api.AuthSubscription {
		config.SignIn = signIn{d, account, stored.SecretRefs.OAuth}.token
	}
	return config
}

func (d *Directory) configOf(q database.Reader, account, name string) (config llm.Config, err error) {
	provider, err := store.GetProvider(q, account, name)
	if err != nil {
		return config, err
	}
	config = d.settingsOf(account, provider)
	if defaults := provider.Config.ModelDefaults; len(defaults) > 0 {
		if config.Defaults, err = defaults.MarshalJSON(); err != nil {
			return config, err
		}
	}
	if config.SignIn != nil {
		return config, d.checkSignIn(q, account, provider)
	}
	secret := provider.Config.SecretRefs.APIKey
	if secret == "" {
		return config, nil
	}
	key, err := d.Vault.Get(q, account, secret)
	if errors.Is(err, secrets.ErrNotFound) {
		err = misconfigured(name, "needs the secret %s, which is not set", secret)
	}
	config.APIKey = string(key)
	return config, err
}

// Models asks one of account's providers for its models. Its errors are fit for a client.
func (d *Directory) Models(ctx context.Context, account, name string) (models []api.ProviderModel, _ error) {
	config, err := database.Get(ctx, d.DB, func(q database.Reader) (llm.Config, error) { return d.configOf(q, account, name) })
	if err != nil {
		return nil, forClient(err)
	}
	listed, err := llm.List(ctx, config)
	if _, upstream := errors.AsType[*llm.Error](err); err != nil && !upstream && ctx.Err() == nil {
		err = misconfigured(name, "cannot be used: %v", err)
	}
	for _, model := range listed {
		config.Model = model.ID
		traits := config.Traits()
		models = append(models, api.ProviderModel{
			ID: model.ID, Name: model.Name, ContextWindow: int64(traits.ContextWindow), Vision: traits.Vision, ReasoningLevels: traits.ReasoningLevels,
		})
	}
	return models, forClient(err)
}

// Test tries a model of one of account's providers. Its errors are fit for a client.
func (d *Directory) Test(ctx context.Context, account string, choice api.ModelOverride) (*api.TestModelProviderResponse, error) {
	model, err := database.Get(ctx, d.DB, func(q database.Reader) (llm.Model, error) {
		model, _, err := d.Open(q, account, choice)
		return model, err
	})
	if err != nil {
		return nil, forClient(err)
	}
	return Test(ctx, model)
}

// Test tries a model.
func Test(ctx context.Context, model llm.Model) (*api.TestModelProviderResponse, error) {
	checks, u, err := llm.Probe(ctx, model)
	report := &api.TestModelProviderResponse{OK: true, Usage: api.Usage{
		Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Total: u.Input + u.Output + u.CacheRead + u.CacheWrite,
	}}
	for _, check := range checks {
		report.OK, report.Checks = report.OK && check.Status != llm.CheckFailed, append(report.Checks, api.ProviderCheck(check))
	}
	return report, err
}

func forClient(err error) error {
	if _, ok := errors.AsType[*Misconfigured](err); ok {
		return api.Errorf(http.StatusBadRequest, "%v", err)
	}
	if _, ok := errors.AsType[*llm.Error](err); ok {
		return api.Errorf(http.StatusBadGateway, "%v", err)
	}
	return err
}
