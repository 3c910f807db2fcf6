package move

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/reference"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const (
	maxLabelBytes = 256
	rowBatch      = 100
)

// converter fills a scratch database from a reference server's. A row that it cannot read is a loss in the
// report, and any other error ends the import. It sets Tx.Now to each row's own time, being the only writer.
type converter struct {
	*Staged
	ctx     context.Context
	from    *reference.DB
	dataDir string
	decrypt func([]byte) ([]byte, error)
}

// StageReference converts a reference server's database and data directory into a scratch database in folder.
func StageReference(ctx context.Context, path, dataDir, folder string) (*Staged, error) {
	from, err := reference.Open(path, folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Close() }()
	s, err := openStaged(ctx, folder, secrets.GenerateKey())
	if err != nil {
		return nil, err
	}
	c := &converter{Staged: s, ctx: ctx, from: from, dataDir: dataDir}
	if err := c.convert(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (c *converter) convert() (err error) {
	if c.decrypt, err = c.from.Opener(); err != nil {
		return err
	}
	hasAgents, err := c.from.Any(reference.Query{Table: "agents"})
	if _, missing := os.Stat(filepath.Join(c.dataDir, "agents")); hasAgents && missing != nil {
		return fmt.Errorf("the agents' files were not found (%w); give the old server's data directory as --from-data-dir", missing)
	}
	unread, unreadErr := c.from.Unread()
	for _, one := range unread {
		c.lose(one.What, "%s", one.Why)
	}
	if err := cmp.Or(err, unreadErr, c.from.Each(reference.Query{Table: "accounts", Order: "id"}, c.account)); err != nil {
		return err
	}
	if err := c.db.Write(c.ctx, moving.NumberRunsByTime); err != nil {
		return err
	}
	return c.db.Read(c.ctx, c.survey)
}

// where selects the rows of a table that have a value in a column, oldest first.
func where(table, column, value string) reference.Query {
	return reference.Query{Table: table, Column: column, Value: value, Order: "created_at"}
}

// write converts the rows of a query, some to each transaction.
func (c *converter) write(q reference.Query, convert func(*database.Tx, reference.Row) error) error {
	var batch []reference.Row
	flush := func() error {
		defer func() { batch = nil }()
		return c.db.Write(c.ctx, func(tx *database.Tx) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				tx.Now = cmp.Or(batch[i].Int("updated_at"), batch[i].Int("created_at"))
				err = cmp.Or(c.ctx.Err(), convert(tx, batch[i]))
			}
			return err
		})
	}
	err := c.from.Each(q, func(row reference.Row) error {
		if batch = append(batch, row); len(batch) < rowBatch {
			return nil
		}
		return flush()
	})
	if err != nil || batch == nil {
		return err
	}
	return flush()
}

// decode reads a column into value and reports whether it could. It notes the fields that value has no place for.
func (c *converter) decode(what string, data []byte, value any) bool {
	if err := dagcbor.Unmarshal(data, value); err != nil {
		c.lose(what, "it cannot be read: %v", err)
		return false
	}
	var given, kept map[string]any
	if again, err := dagcbor.Marshal(value); err == nil && dagcbor.Unmarshal(data, &given) == nil && dagcbor.Unmarshal(again, &kept) == nil {
		for _, field := range slices.Sorted(maps.Keys(given)) {
			if _, has := kept[field]; !has && !slices.Contains([]string{"", "<nil>", "false", "0", "[]", "map[]"}, fmt.Sprint(given[field])) {
				c.lose(fmt.Sprintf("field %q of %s", field, what), "this build does not know it")
			}
		}
	}
	return true
}

func (c *converter) account(row reference.Row) error {
	id := row.Text("id")
	if _, err := principal.Parse(id); err != nil {
		c.lose(fmt.Sprintf("account %q, with all that it has", id), "%v", err)
		return nil
	}
	c.Accounts = append(c.Accounts, id)
	return inTurn(
		func() error { return c.write(where("account_authorizations", "account_id", id), c.signer) },
		func() error { return c.write(where("secrets", "account_id", id), c.secret) },
		func() error { return c.write(where("model_providers", "account_id", id), c.provider) },
		func() error { return c.write(where("mcp_servers", "account_id", id), c.mcpServer) },
		func() error { return c.agents(id) },
	)
}

// inTurn stops at the first error.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) signer(tx *database.Tx, row reference.Row) error {
	account := row.Text("account_id")
	info := api.SignerInfo{SignerID: row.Text("signer"), Role: row.Text("role"), Capability: row.Text("capability_cid"), IssuedAt: tx.Now}
	what := "signer " + info.SignerID + " of " + account
	signer, err := principal.Parse(info.SignerID)
	if err != nil || info.Role != "AGENT" && info.Role != "OWNER" && info.Role != "WRITER" {
		c.lose(what, "its key or its role %q cannot act for an account", info.Role)
		return nil
	}
	blob, _ := base64.StdEncoding.DecodeString(row.Text("capability")) // an operator may have added the row without one
	if capability, err := envelope.ParseCapability(blob, signer); err == nil {
		if capability.Path != "" {
			c.lose(what, "its capability is limited to a path, which permits no agent actions here")
			return nil
		}
		info.Capability, info.Role, info.IssuedAt = capability.CID, capability.Role, capability.Timestamp
		info.Label = cliptext.Bytes(capability.Label, maxLabelBytes)
	}
	return store.SaveSigner(tx, account, info)
}

func (c *converter) secret(tx *database.Tx, row reference.Row) error {
	account, name := row.Text("account_id"), row.Text("name")
	value, err := c.decrypt(row.Bytes("ciphertext"))
	if err != nil {
		c.lose(fmt.Sprintf("secret %q of %s", name, account), "it cannot be decrypted: %v", err)
		return nil
	}
	var metadata dagcbor.Raw
	if data := row.Bytes("metadata_cbor"); data != nil && !c.decode(fmt.Sprintf("secret %q of %s", name, account), data, &metadata) {
		return nil // without its metadata, an identity's seed would pass for an API key
	}
	if _, err := c.vault.Set(tx, account, name, value, metadata); err != nil {
		return err
	}
	return moving.LabelSecret(tx, account, api.RedactedSecret{ID: row.Text("id"), Name: name, CreatedAt: row.Int("created_at"), UpdatedAt: tx.Now})
}

func (c *converter) provider(tx *database.Tx, row reference.Row) error {
	p := store.Provider{ID: row.Text("id"), Name: row.Text("name"), CreatedAt: row.Int("created_at"), UpdatedAt: tx.Now}
	if !c.decode(fmt.Sprintf("provider %q of %s", p.Name, row.Text("account_id")), row.Bytes("config_cbor"), &p.Config) {
		return nil
	}
	return moving.PutProvider(tx, row.Text("account_id"), p)
}

func (c *converter) mcpServer(tx *database.Tx, row reference.Row) error {
	s := store.McpServer{ID: row.Text("id"), Account: row.Text("account_id"), Name: row.Text("name"), CreatedAt: row.Int("created_at"), UpdatedAt: tx.Now}
	what := fmt.Sprintf("MCP server %q of %s", s.Name, s.Account)
	if !c.decode(what, row.Bytes("config_cbor"), &s.Config) {
		return nil
	}
	c.lose("the tool list of "+what, "only the server can say which tools are safe to repeat; refresh it")
	return moving.PutMcpServer(tx, s)
}
