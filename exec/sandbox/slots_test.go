package sandbox

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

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
		if _, err := s.Acquire(t.Context(), "c"); err != nil {
			t.Errorf("the slot was lost: %v", err)
		}
		if _, err := s.Acquire(t.Context(), "d"); err == nil {
			t.Error("the slot was doubled")
		}
	})
}
