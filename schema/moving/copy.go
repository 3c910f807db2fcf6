package moving

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

// Copier copies an account, holding one row or chunk at a time.
type Copier struct {
	From           database.Reader
	To             *database.Tx
	FromKey, ToKey secrets.Key
	Account        string
}

// Copy copies every row of the account. Ids stay, and numbers that only order rows or link them to bytes change.
func (c Copier) Copy(ctx context.Context) error {
	audited, err := database.Value[int64](c.To, `SELECT coalesce(max(seq), 0) FROM audit WHERE owner = ?`, c.Account)
	// A session may come before its parent.
	if err = cmp.Or(err, c.To.Exec(`PRAGMA defer_foreign_keys = ON`)); err != nil {
		return err
	}
	for _, t := range carried {
		if t.name == "audit" {
			t.replaced = map[string]string{"seq": fmt.Sprintf("seq + %d", audited)}
		}
		if err := c.copyTable(ctx, t); err != nil {
			return fmt.Errorf("copy the %s of %s: %w", t.name, c.Account, err)
		}
	}
	return nil
}

func (c Copier) copyTable(ctx context.Context, t table) error {
	columns, err := database.All(c.To, database.ScanValue[string], `SELECT name FROM pragma_table_info(?) WHERE NOT (? AND name = 'number')`, t.name, t.renumbered)
	if err != nil {
		return err
	}
	quoted, selected := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = `"` + column + `"`
		selected[i] = cmp.Or(t.replaced[column], quoted[i])
	}
	query := fmt.Sprintf(`SELECT %s FROM %s WHERE %s`, strings.Join(selected, ", "), t.name, t.where)
	if t.order != "" {
		// Sorting the rows themselves would hold them all in memory.
		query = fmt.Sprintf(`SELECT %s FROM %s WHERE rowid IN (SELECT rowid FROM %[2]s WHERE %s) ORDER BY %s`, strings.Join(selected, ", "), t.name, t.where, t.order)
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (?%s) %s`, t.name, strings.Join(quoted, ", "), strings.Repeat(", ?", len(columns)-1), t.onConflict)
	at := func(column string) int { return slices.Index(columns, column) }
	return c.each(ctx, len(columns), query, c.Account, func(row []any) (err error) {
		if i := at("content_id"); i >= 0 && row[i] != nil {
			row[i], err = c.copyContent(ctx, row[i])
		}
		if t.name == "secrets" {
			name, _ := row[at("name")].(string)
			sealed, _ := row[at("sealed")].([]byte)
			row[at("key_id")] = c.ToKey.ID
			row[at("sealed")], err = c.FromKey.Reseal(c.ToKey, c.Account, name, sealed)
		}
		if err != nil {
			return err
		}
		return c.To.Exec(insert, row...)
	})
}

// copyContent returns the target's id for a content. Chunks that the target has already are shared.
func (c Copier) copyContent(ctx context.Context, from any) (int64, error) {
	var size, inline any
	var isCounted bool
	if err := c.From.QueryRow(`SELECT size, inline, account IS NOT NULL FROM contents WHERE id = ?`, from).Scan(&size, &inline, &isCounted); err != nil {
		return 0, fmt.Errorf("content %v: %w", from, err)
	}
	id, err := database.Value[int64](c.To, `INSERT INTO contents (size, inline, account) VALUES (?, ?, iif(?, ?, NULL)) RETURNING id`, size, inline, isCounted, c.Account)
	if err != nil || inline != nil {
		return id, err
	}
	return id, c.each(ctx, 3, `SELECT start, hash, data FROM content_chunks JOIN chunks ON id = chunk_id WHERE content_id = ?`, from, func(row []any) error {
		if err := c.To.Exec(`INSERT INTO chunks (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING`, row[1], row[2]); err != nil {
			return err
		}
		return c.To.Exec(`INSERT INTO content_chunks SELECT ?, ?, id FROM chunks WHERE hash = ?`, id, row[0], row[1])
	})
}

func (c Copier) each(ctx context.Context, width int, query string, argument any, visit func([]any) error) error {
	rows, err := c.From.Query(query, argument)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	row, targets := make([]any, width), make([]any, width)
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := cmp.Or(ctx.Err(), rows.Scan(targets...)); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
