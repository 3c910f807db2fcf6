package config

import (
	"os"

	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

func modelsFile(field **llm.Catalog) func(string) error {
	return func(path string) error {
		text, err := os.ReadFile(path)
		if err == nil {
			*field, err = llm.ParseCatalog(text)
		}
		return err
	}
}

func gateways(field **llm.Gateways) func(string) error {
	return func(value string) (err error) {
		*field, err = llm.ParseGateways(splitList(value))
		return err
	}
}

// ModelBase returns what all models share. Each call makes new connection pools.
func (c *Config) ModelBase() llm.Config {
	base := llm.Config{Catalog: c.Catalog, Memory: llm.NewMemory(), HTTP: c.Outbound.Client(netguard.ByOwner), IdleTimeout: c.ModelIdleTimeout}
	if c.Gateways != nil {
		base.Gateways = new(*c.Gateways)
		base.Gateways.HTTP = c.Outbound.Client(netguard.ByOperator)
	}
	return base
}
