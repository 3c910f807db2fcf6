package verbs

import (
	"context"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
)

// query is the handler of a read that one snapshot answers.
func query[Options any](db *database.DB, help string, read func(database.Reader, Request, Options) (any, error)) *Handler {
	return &Handler{Help: help, Class: tool.Repeatable, Plan: func(r Request) (tool.Operation, error) {
		var options Options
		err := tool.Decode("options", r.Options, &options)
		return tool.Repeat(func(ctx context.Context) (any, error) {
			return database.Get(ctx, db, func(q database.Reader) (any, error) { return read(q, r, options) })
		}), err
	}}
}
