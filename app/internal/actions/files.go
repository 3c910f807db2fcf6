package actions

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// maxFileResponse is the most of a file that one response may carry.
	maxFileResponse = 128 << 20
	// smallFileResponse is the most that is answered without a share of the budget.
	smallFileResponse = 64 << 10
	// responseBytes leaves room for everyday files beside one of the largest.
	// Encoding makes short-lived copies, so the memory used is a few times this.
	responseBytes = maxFileResponse + 32<<20
	responseWait  = 10 * time.Second
)

// responseBudget is the file bytes that the process's responses may hold at once.
var responseBudget = semaphore.NewWeighted(responseBytes)

var errSendingTooMuch = &api.Error{
	Status: http.StatusServiceUnavailable, RetryAfter: time.Second,
	Message: "The server is sending too many large files at once; try again",
}

// loadFile reads bytes for the response. They hold their share of the budget
// until the request's context ends, which is once the response has been sent.
func (c *call) loadFile(content files.Content, offset, length int64) ([]byte, error) {
	if length > smallFileResponse {
		wait, cancel := context.WithTimeout(c.ctx, responseWait)
		defer cancel()
		if responseBudget.Acquire(wait, length) != nil {
			return nil, errSendingTooMuch
		}
		context.AfterFunc(c.ctx, func() { responseBudget.Release(length) })
	}
	return content.Bytes(c.ctx, c.DB, offset, length)
}

// discardUnlessKept frees staged before the request is answered, should its
// mutation fail or never run.
func (c *call) discardUnlessKept(staged files.Staged) {
	c.discard = func() { staged.Discard(c.DB) }
}
