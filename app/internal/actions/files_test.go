package actions

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/semaphore"

	"github.com/seed-agents/seed-agents/schema/files"
)

func TestLargeResponsesHoldTheBudgetUntilTheirRequestEnds(t *testing.T) {
	defer func(real *semaphore.Weighted) { responseBudget = real }(responseBudget)
	synctest.Test(t, func(t *testing.T) {
		responseBudget = semaphore.NewWeighted(responseBytes)
		load := func(ctx context.Context, length int64) error {
			_, err := (&call{Service: &Service{}, ctx: ctx}).loadFile(files.Content{}, 0, length)
			return err
		}
		first, sent := context.WithCancel(t.Context())
		defer sent()
		if err := errors.Join(load(first, maxFileResponse), load(t.Context(), responseBytes-maxFileResponse), load(t.Context(), smallFileResponse)); err != nil {
			t.Fatal(err)
		}
		if err := load(t.Context(), smallFileResponse+1); !errors.Is(err, errSendingTooMuch) {
			t.Errorf("with the budget spent, a read returned %v", err)
		}
		sent()
		if err := load(t.Context(), maxFileResponse); err != nil {
			t.Errorf("after a response was sent, a read returned %v", err)
		}
	})
}
