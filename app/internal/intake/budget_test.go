package intake

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/seed-agents/seed-agents/wire/api"
)

func refusalStatus(err error) int {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func wantUnused(t *testing.T, b *Budget) {
	t.Helper()
	if !b.small.TryAcquire(smallBudget) || !b.large.TryAcquire(largeBudget) {
		t.Error("some of the budget was not returned")
	}
}

func TestBodiesUpToTheLimitArriveWhole(t *testing.T) {
	const limit = 5 * smallBody
	for _, size := range []int{0, 1, smallBody - 1, smallBody, smallBody + 1, limit, limit + 1} {
		data := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		for _, declared := range []int64{int64(size), -1} {
			budget := NewBudget()
			body, err := budget.Read(t.Context(), iotest.DataErrReader(bytes.NewReader(data)), declared, limit)
			switch {
			case size > limit && refusalStatus(err) == http.StatusRequestEntityTooLarge:
			case size > limit || err != nil || !bytes.Equal(body.Data, data):
				t.Errorf("%d bytes, declared as %d: %v", size, declared, err)
			default:
				body.Verified()
				body.Release()
				body.Release()
			}
			wantUnused(t, budget)
		}
	}
}

func TestABrokenBodyIsRefusedAndItsShareReturned(t *testing.T) {
	for _, c := range []struct {
		sent, declared int64
		status         int
	}{{5, 10, 400}, {5, 2 * smallBody, 400}, {5, -1, 400}, {2 * smallBody, -1, 400}, {0, MaxBody + 1, 413}} {
		budget := NewBudget()
		source := io.MultiReader(bytes.NewReader(make([]byte, c.sent)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := budget.Read(t.Context(), source, c.declared, MaxBody); refusalStatus(err) != c.status {
			t.Errorf("%+v: %v", c, err)
		}
		wantUnused(t, budget)
	}
}

func TestLargeBodiesWaitForRoomAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, large := NewBudget(), strings.Repeat("x", smallBody+1)
		read := func(text string) (*Body, error) {
			return budget.Read(t.Context(), strings.NewReader(text), int64(len(text)), MaxBody)
		}
		budget.large.TryAcquire(largeBudget - int64(len(large)))
		first, err := read(large)
		if err != nil {
			t.Fatal(err)
		}
		first.Verified() // a large body is still in memory
		if _, err := read(large); refusalStatus(err) != http.StatusServiceUnavailable {
			t.Errorf("without room: %v", err)
		}

		waiting := make(chan error)
		go func() {
			_, err := read(large)
			waiting <- err
		}()
		synctest.Wait()
		// More of these than the budget holds, since each may wait long for its turn.
		for range smallBudget/smallBody + 1 {
			small, err := read(large[1:])
			if err != nil {
				t.Fatalf("a small body: %v", err)
			}
			small.Verified()
		}
		first.Release()
		if err := <-waiting; err != nil {
			t.Errorf("once there is room: %v", err)
		}
	})
}
