package config

import (
	"os"

	"github.com/seed-agents/seed-agents/wire/llm"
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
