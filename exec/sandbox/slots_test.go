package sandbox

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlotsAreSharedFairly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(Config{Backend: Off, MaxConcurrent: 2})
		type grant struct {
			account string
			release func()
		}
		grants := make(chan grant, 16)
		for _, account := range strings.Split("aaaaabbc", "") {
			go func() {
				release, err := s.Acquire(t.Context(), account)
				if err != nil {
					t.Error(err)
				}
				grants <- grant{account, release}
			}()
			synctest.Wait()
		}
		order := ""
		for range 8 {
			if len(grants) > 2 {
				t.Fatalf("%d slots are held", len(grants))
			}
			oldest := <-grants
			order += oldest.account
			oldest.release()
			oldest.release()
			synctest.Wait()
		}
		if order != "aabcabaa" || len(s.slots.accounts) != 0 || s.slots.free != 2 {
			t.Errorf("served %s, and left %+v", order, s.slots)
		}
	})
}

func TestAWaitForASlotEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(Config{Backend: Off, MaxConcurrent: 1, AcquireWait: time.Minute})
		release, _ := s.Acquire(t.Context(), "a")
		if _, err := s.Acquire(t.Context(), "b"); !errors.Is(err, ErrBusy) {
			t.Errorf("a long wait gave %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Acquire(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a cancelled wait gave %v", err)
		}
		release()
		if _, err := s.Acquire(t.Context(), "c"); err != nil || s.slots.free != 0 {
			t.Errorf("the slot was lost or doubled: %v", err)
		}
	})
}
