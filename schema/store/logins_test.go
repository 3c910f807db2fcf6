package store

import (
	"path/filepath"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestOnlyAPendingLoginExpires(t *testing.T) {
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	for _, c := range []struct {
		saved string
		now   int64
		want  string
	}{
		{api.LoginPending, 99, api.LoginPending},
		{api.LoginPending, 100, api.LoginFailed},
		{api.LoginCompleted, 100, api.LoginCompleted},
	} {
		var got Login
		err := db.Write(t.Context(), func(tx *database.Tx) (err error) {
			if err = SaveLogin(tx, Login{Account: "a", ID: "1", ExpiresAt: 100, Status: c.saved}); err == nil {
				got, err = GetLogin(tx, "a", "1", c.now)
			}
			return err
		})
		if err != nil || got.Status != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
