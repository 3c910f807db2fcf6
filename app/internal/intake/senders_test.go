package intake

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/seed-agents/seed-agents/app/internal/throttle"
)

func TestOneSenderCannotTakeTheBudget(t *testing.T) {
	for name, c := range map[string]struct{ size, fit int64 }{
		"small": {smallBody, smallShare / smallBody}, "large": {MaxBody, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				budget, senders := NewBudget(), NewSenders(throttle.Proxies{}, 0, 10)
				enter := func(peer string) (context.Context, func()) {
					ctx, leave, refusal := senders.Enter(&http.Request{RemoteAddr: peer})
					if refusal != nil {
						t.Fatal(refusal)
					}
					return ctx, leave
				}
				reserve := func(ctx context.Context) *Body {
					body, err := budget.reserve(ctx, c.size)
					if err != nil {
						t.Fatal(err)
					}
					return body
				}
				greedy, leaveGreedy := enter("192.0.2.1:1")
				var held *Body
				for range c.fit {
					held = reserve(greedy)
				}
				again, leaveAgain := enter("192.0.2.1:2")
				if _, err := budget.Read(again, bytes.NewReader(nil), c.size, MaxBody); !errors.Is(err, errShareUsed) {
					t.Fatalf("a body past the share gave %v", err)
				}
				other, leaveOther := enter("192.0.2.2:1")
				reserve(other)
				held.Release()
				reserve(again)

				leaveGreedy()
				leaveAgain()
				leaveOther()
				if len(senders.active) != 0 {
					t.Errorf("%d senders outlive their requests", len(senders.active))
				}
			})
		})
	}
}
