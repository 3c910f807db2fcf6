package manage

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

func init() { commands = append(commands, keysCommand) }

func keysCommand() *cobra.Command {
	create := verb("create", "Make your account's key, unless its file exists", showKey)
	create.Annotations = map[string]string{makesKey: "yes"}
	return group("keys", "Your key, and your account's signers, signing identities and secrets",
		verb("show", "Show your account id and where its key is", showKey),
		create,
		group("signers", "Other keys that act for your account, such as an app's",
			verb("list", "List the keys that act for your account", listSigners),
			confirmed(verb("revoke SIGNER", "Stop a key from acting for your account", revokeSigner)),
		),
		group("identities", "Hypermedia accounts that your agents publish as",
			verb("list", "List your signing identities", listIdentities),
			verb("create LABEL", "Make an identity, and publish its profile", createIdentity),
			secretInput(verb("import LABEL", "Store an existing key: 32 bytes in hex or base64, from standard input", importIdentity)),
			verb("rename IDENTITY LABEL", "Rename an identity, and publish its profile again", renameIdentity),
			confirmed(verb("delete IDENTITY", "Erase an identity's key", deleteIdentity)),
		),
		group("secrets", "Encrypted values for providers and MCP servers",
			verb("list", "List your secrets, without their values", listSecrets),
			secretInput(verb("set NAME", "Create or replace a secret, from standard input", setSecret)),
			confirmed(verb("delete SECRET", "Delete a secret", deleteSecret)),
		),
	)
}

func secretInput(command *cobra.Command) *cobra.Command {
	command.Flags().String("env", "", "read it from the environment `VARIABLE` of this name instead")
	return command
}

func showKey(c *call, _ []string) error {
	path, _, err := remote.KeyPath(c.flag("key-file"))
	return c.show(map[string]string{"account": c.server.Account, "keyFile": path, "server": c.server.URL}, err, func() {
		c.Fields("Account", c.server.Account, "Key file", path, "Server", c.server.URL)
	})
}

func listSigners(c *call, _ []string) error {
	listed, err := remote.Call(c.server, &api.ListSigners{})
	if err != nil {
		return err
	}
	return list(c, "signers", listed.Signers, "SIGNER LABEL ROLE ADDED REVOKED", func(s api.SignerInfo) []string {
		return []string{s.SignerID, s.Label, s.Role, display.Time(s.CreatedAt), display.Time(s.RevokedAt)}
	})
}

func revokeSigner(c *call, args []string) error {
	if err := c.confirm("stop %s from acting for your account", args[0]); err != nil {
		return err
	}
	revoked, err := remote.Call(c.server, &api.RevokeSigner{SignerID: args[0]})
	if err != nil {
		return err
	}
	return c.done(revoked.Signer, nil, "Revoked %s.", args[0])
}

func listIdentities(c *call, _ []string) error {
	listed, err := remote.Call(c.server, &api.ListSigningIdentities{})
	if err != nil {
		return err
	}
	return list(c, "signing identities", listed.Identities, "LABEL NAME ACCOUNT", func(i api.SigningIdentity) []string {
		return []string{i.Label, i.Name, i.AccountID}
	})
}

func (c *call) savedIdentity(identity api.SigningIdentity) error {
	return c.done(identity, nil, "Saved the identity %s, whose account is %s.", identity.Label, identity.AccountID)
}

func createIdentity(c *call, args []string) error {
	created, err := remote.Call(c.server, &api.CreateSigningIdentity{Label: args[0], ClientRequestID: rand.Text()})
	if err != nil {
		return err
	}
	return c.savedIdentity(created.Identity)
}

func importIdentity(c *call, args []string) error {
	text, err := c.readSecret(c.flag("env"), "the identity's key")
	if err != nil {
		return err
	}
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString, base64.RawURLEncoding.DecodeString} {
		if seed, err := decode(text); err == nil && len(seed) == ed25519.SeedSize {
			imported, err := remote.Call(c.server, &api.ImportSigningIdentity{Seed: seed, Label: args[0], ClientRequestID: rand.Text()})
			if err != nil {
				return err
			}
			return c.savedIdentity(imported.Identity)
		}
	}
	return exit.Errorf(exit.BadInput, "the identity's key must be an Ed25519 seed: 32 bytes in hex or base64")
}

func renameIdentity(c *call, args []string) error {
	updated, err := remote.Call(c.server, &api.UpdateSigningIdentity{Name: args[0], Label: args[1]})
	if err != nil {
		return err
	}
	return c.savedIdentity(updated.Identity)
}

func deleteIdentity(c *call, args []string) error {
	if err := c.confirm("erase the key of %q, which cannot be recovered", c.given); err != nil {
		return err
	}
	deleted, err := remote.Call(c.server, &api.DeleteSigningIdentity{Name: args[0]})
	return c.done(deleted, err, "Deleted the identity %s.", c.given)
}

func listSecrets(c *call, _ []string) error {
	listed, err := remote.Call(c.server, &api.ListSecrets{})
	if err != nil {
		return err
	}
	return list(c, "secrets", listed.Secrets, "NAME UPDATED", func(s api.RedactedSecret) []string {
		return []string{s.Name, display.Time(s.UpdatedAt)}
	})
}

func setSecret(c *call, args []string) error {
	value, err := c.readSecret(c.flag("env"), "the secret")
	if err != nil {
		return err
	}
	saved, err := remote.Call(c.server, &api.SetSecret{Name: args[0], Value: []byte(value)})
	if err != nil {
		return err
	}
	return c.done(saved.Secret, nil, "Saved the secret %s.", args[0])
}

func (c *call) setSecret(name, value string) error {
	_, err := remote.Call(c.server, &api.SetSecret{Name: name, Value: []byte(value)})
	return err
}

func deleteSecret(c *call, args []string) error {
	if err := c.confirm("delete the secret %q", args[0]); err != nil {
		return err
	}
	deleted, err := remote.Call(c.server, &api.DeleteSecret{Name: args[0]})
	return c.done(deleted, err, "Deleted the secret %s.", args[0])
}
