package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

// counter opens connections that lead nowhere.
type counter struct {
	opened, open atomic.Int64
	fail         atomic.Bool
}

type nowhere struct{ transport.Interface }

func (nowhere) Close() error { return nil }

func (c *counter) Open(context.Context) (*Conn, error) {
	time.Sleep(time.Millisecond)
	if c.fail.Load() {
		return nil, errors.New("down")
	}
	c.opened.Add(1)
	c.open.Add(1)
	conn := newConn()
	conn.transport, conn.release = nowhere{}, func() {
		time.Sleep(time.Millisecond)
		c.open.Add(-1)
	}
	return conn, nil
}

func (*counter) Changed(context.Context, *Conn) {}

func idle(*Conn) error { return nil }

func TestPoolKeepsItsLimitsAndServesEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, groups := NewPool(5, time.Minute), make([]counter, 3)
		var users sync.WaitGroup
		for i := range 200 {
			group := &groups[i%3]
			users.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				err := pool.Use(t.Context(), Slot{fmt.Sprint(i % 21), fmt.Sprint(i % 3), 2}, group, func(conn *Conn) error {
					time.Sleep(10 * time.Millisecond)
					if all := groups[0].open.Load() + groups[1].open.Load() + groups[2].open.Load(); all > 5 || group.open.Load() > 2 || !conn.usable() {
						return fmt.Errorf("%d are open, %d in the group, and this one is usable: %v", all, group.open.Load(), conn.usable())
					}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		users.Wait()
		time.Sleep(2 * time.Minute)
		for i := range groups {
			if open := groups[i].open.Load(); open != 0 {
				t.Errorf("%d idle connections stayed open", open)
			}
		}
	})
}

func TestPoolSharesWaitsAndForgetsFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, c, slot := NewPool(1, time.Hour), new(counter), Slot{"a", "", 1}
		c.fail.Store(true)
		if err := pool.Use(t.Context(), slot, c, idle); err == nil {
			t.Error("a connection that did not open was used")
		}
		c.fail.Store(false)
		err := pool.Use(t.Context(), slot, c, func(conn *Conn) error {
			if err := pool.Use(t.Context(), Slot{"b", "", 1}, c, idle); !errors.Is(err, errPoolBusy) {
				t.Errorf("a full pool gave %v", err)
			}
			err := pool.Use(t.Context(), slot, c, idle)
			pool.Retire(func(Slot) bool { return true })
			if synctest.Wait(); !conn.usable() {
				t.Error("a connection was closed under its user")
			}
			return err
		})
		if err != nil || c.opened.Load() != 1 {
			t.Errorf("two users opened %d connections: %v", c.opened.Load(), err)
		}
		if pool.Close(t.Context()); c.open.Load() != 0 {
			t.Error("a connection outlived its pool")
		}
	})
}
