package fair

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlotsAreSharedFairly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2, 2)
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
		if order != "aabcabaa" || len(s.accounts) != 0 || s.free != 2 {
			t.Errorf("served %s, and left %+v", order, s)
		}
	})
}

func TestAnAccountLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, served := New(3, 2), ""
		for _, account := range strings.Split("aaabb", "") {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := s.Acquire(ctx, account); err == nil {
				served += account
			}
			cancel()
		}
		if served != "aab" || s.free != 0 {
			t.Errorf("served %s, and left %+v", served, s)
		}
	})
}
