package move

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// feedOverlap is how far before its old server's last poll a trigger goes on reading the feed, since a
// site's clock and order are inexact. Its spent keys cover that stretch.
const feedOverlap = int64(time.Minute / time.Millisecond)

// Export writes one account of the database at path, which may be in use, to out. folder is for scratch files.
func Export(ctx context.Context, path string, key secrets.Key, account, passphrase, folder string, out io.Writer) (*Report, error) {
	s, err := openStaged(ctx, folder, secrets.GenerateKey())
	if err != nil {
		return nil, err
	}
	s.Accounts = []string{account}
	err = database.Snapshot(path, func(q database.Reader) error { return s.extract(ctx, q, key, account) })
	if err == nil {
		err = s.db.Read(ctx, s.survey)
	}
	if err := errors.Join(err, s.Close()); err != nil {
		return nil, err
	}
	return s.Report, seal(ctx, out, passphrase, header{Format: format, Account: account, Key: s.keyText, At: time.Now().UnixMilli()}, s.path)
}

func (s *Staged) extract(ctx context.Context, q database.Reader, key secrets.Key, account string) error {
	if current, err := database.IsCurrent(q); err != nil || !current {
		return errors.Join(err, errors.New("the database has an older format; start this build on it once, or export with the build that serves it"))
	}
	if holds, err := moving.Holds(q, account); err != nil {
		return err
	} else if !holds {
		return api.Errorf(http.StatusNotFound, "the account %s has no agent, provider or secret on this server", account)
	}
	joined, joinedErr := store.JoinedAgents(q, account)
	feed, feedErr := store.GetFeedState(q)
	undelivered, backlogErr := store.HasUndelivered(q)
	if err := errors.Join(joinedErr, feedErr, backlogErr); err != nil {
		return err
	}
	for _, id := range joined {
		s.lose("membership of agent "+id, "it is another account's, and moves with that")
	}
	return s.db.Write(ctx, func(tx *database.Tx) error {
		return copyAccount(ctx, moving.Copier{From: q, To: tx, FromKey: key, ToKey: s.key, Account: account}, s.vault, func(t *store.Trigger) error {
			if t.Enabled && triggerrule.FromFeed(t.Source) {
				t.ListeningSince = max(t.ListeningSince, feed.Mark.At-feedOverlap)
				if undelivered && feed.Walk == nil {
					s.lose(nameOf(t), "the server was delivering site activity, which may be missed; export again")
				}
			}
			return store.SaveTriggerState(tx, t)
		})
	})
}

func nameOf(t *store.Trigger) string { return fmt.Sprintf("trigger %q (%s)", t.Name, t.ID) }
