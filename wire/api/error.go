package api

import (
	"fmt"
	"time"
)

// CodeProtocolTooOld is the code of an error that only a newer client can avoid.
const CodeProtocolTooOld = "protocol_too_old"

// Error is a refused or failed action. Clients show its message to people.
type Error struct {
	// Status is the HTTP status. It is 0 for an error from a socket.
	Status int `json:"-"`
	// RetryAfter is the Retry-After header, or 0 without one.
	RetryAfter time.Duration `json:"-"`

	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
}

// Errorf returns an Error with an HTTP status and a formatted message.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
