package llm

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/wire/netguard"
)

const (
	maxErrorBody    = 64 << 10
	maxErrorMessage = 1000
	maxRetryAfter   = 24 * time.Hour
	// A shorter key is a placeholder for a server that wants none, and hiding it would garble the message.
	minSecretLength = 4
)

// Error is a failed request to a provider.
type Error struct {
	// Message is in the provider's own words where it gave any. It is bounded and never holds the key.
	Message string
	// Status is the HTTP status, or the code of an error inside a stream. It is 0 if there was neither.
	Status int
	// Transient means that the same request may succeed later.
	Transient bool
	// RetryAfter is how long the provider asked us to wait, or 0.
	RetryAfter time.Duration

	refusal error
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return fmt.Sprintf("provider error %d: %s", e.Status, e.Message)
}

// Unwrap returns the *netguard.Refusal behind the failure, if there is one.
func (e *Error) Unwrap() error { return e.refusal }

func transient(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), Transient: true}
}

func final(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

// presentable turns any failure of a request into an *Error that is safe to show and to store.
func presentable(err error, key string) *Error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = connectionError(err)
	}
	if len(key) >= minSecretLength {
		failure.Message = strings.ReplaceAll(failure.Message, key, "[key]")
	}
	if len(failure.Message) > maxErrorMessage {
		failure.Message = failure.Message[:maxErrorMessage] + "…"
	}
	failure.Message = strings.ToValidUTF8(failure.Message, "")
	return failure
}

func connectionError(err error) *Error {
	if refusal, ok := errors.AsType[*netguard.Refusal](err); ok {
		return &Error{Message: refusal.Error(), refusal: refusal}
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper quotes the URL, which may hold a token
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return &Error{
		Message:   "the connection to the provider failed: " + err.Error(),
		Transient: !badCertificate && !errors.Is(err, http.ErrSchemeMismatch),
	}
}

// statusError consumes a response that is not a success.
func statusError(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status matters even if the body broke off
	_ = response.Body.Close()
	if target, err := response.Location(); err == nil && response.StatusCode < 400 {
		message := fmt.Sprintf("the provider redirects to %s://%s%s; correct its baseUrl", target.Scheme, target.Host, target.Path)
		return &Error{Message: message, Status: response.StatusCode}
	}
	failure := reportedError(strings.TrimSpace(string(body)), response.StatusCode)
	failure.RetryAfter = retryAfter(response.Header, time.Now())
	return failure
}

// Codes and types of errors, as providers spell them.
var (
	exhaustedCodes = []string{"insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "exceeded_current_quota_error", "usage_limit_reached"}
	transientCodes = []string{
		"server_error", "api_error", "internal_error", "internal_server_error", "internal", "timeout",
		"overloaded_error", "server_is_overloaded", "service_unavailable", "unavailable",
		"rate_limit_exceeded", "rate_limit_error", "resource_exhausted",
	}
)

// reportedError reads a provider's account of a failure. Status is 0 for one inside a stream.
func reportedError(body string, status int) *Error {
	report := gjson.Parse(body)
	if report.IsArray() { // Gemini wraps its error in a list
		report = report.Get("0")
	}
	if inner := report.Get("error"); inner.IsObject() {
		report = inner
	}
	var exhausted, passing bool
	for _, field := range []string{"code", "status", "status_code", "type"} {
		value := strings.ToLower(report.Get(field).String())
		exhausted = exhausted || slices.Contains(exhaustedCodes, value)
		passing = passing || slices.Contains(transientCodes, value)
		if code, err := strconv.Atoi(value); err == nil && status == 0 && code >= 400 && code < 600 {
			status = code
		}
	}
	if status != 0 {
		passing = status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
	}
	if strings.HasPrefix(body, "<") { // a proxy's HTML page says no more than its status
		body = ""
	}
	message := cmp.Or(report.Get("message").Str, report.Get("error").Str, report.Get("detail").Str,
		body, http.StatusText(status), "the provider reported an error and gave no reason")
	return &Error{Message: message, Status: status, Transient: passing && !exhausted}
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = date.Sub(now).Seconds()
	} else {
		seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if seconds > 0 { // false for NaN too
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}
