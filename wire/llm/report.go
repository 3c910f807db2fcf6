package llm

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Codes and types of errors, as providers spell them.
var (
	exhaustedCodes = []string{
		"insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "billing_error",
		"exceeded_current_quota_error", "usage_limit_reached", "usage_not_included",
	}
	overflowCodes  = []string{"context_length_exceeded", "exceed_context_size_error", "request_too_large"}
	transientCodes = []string{
		"server_error", "api_error", "internal_error", "internal_server_error", "internal", "timeout", "timeout_error",
		"overloaded_error", "server_is_overloaded", "service_unavailable", "unavailable", "slow_down",
		"rate_limit_exceeded", "rate_limit_error", "resource_exhausted",
		"throttlingexception", "serviceunavailableexception", "internalserverexception", "modelstreamerrorexception", "modeltimeoutexception",
	}
)

// brokenCallCode is Groq's 400 for a call that the model wrote badly. Asking again gives another answer.
const brokenCallCode = "tool_use_failed"

// Many providers say these things only in words. The patterns take lower case.
var (
	overflowWords = regexp.MustCompile(`(prompt|input) (is )?too long|request too large|reduce the length of the messages` +
		`|maximum (context|prompt) length|range of input length|input token count.*exceeds` +
		`|(exceed|longer than|greater than).{0,40}(context (window|length|size|limit)|input length|model token limit)` +
		`|context.?(window|length).?exceed`)
	exhaustedWords = regexp.MustCompile(`credit balance is too low|insufficient (balance|credits)|used all available credits` +
		`|spend(ing)?[ _](limit|cap)|per.?day`)
	waitWords = regexp.MustCompile(`(?:try again|retry) in ((?:[0-9.]+(?:ms|s|m|h))+)`)
)

// statusError consumes a response that is not a success.
func statusError(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status matters even if the body broke off
	_ = response.Body.Close()
	if target, err := response.Location(); err == nil && response.StatusCode < 400 {
		message := fmt.Sprintf("the provider redirects to %s://%s%s; correct its baseUrl", target.Scheme, target.Host, target.Path)
		return &Error{Message: message, Status: response.StatusCode}
	}
	failure := reportedError(strings.TrimSpace(string(body)), response.StatusCode)
	failure.RetryAfter = cmp.Or(retryAfter(response.Header, time.Now()), failure.RetryAfter)
	return failure
}

// reportedError reads a provider's account of a failure. Status is 0 for one inside a stream.
func reportedError(body string, status int) *Error {
	body = body[:min(len(body), maxErrorBody)]
	report := gjson.Parse(body)
	if report.IsArray() { // Gemini wraps its error in a list
		report = report.Get("0")
	}
	if inner := report.Get("error"); inner.IsObject() {
		report = inner
	}
	failure := &Error{Message: messageOf(report, body, status), Status: status, report: strings.ToLower(body)}
	var codes []string
	for _, field := range []string{"code", "status", "status_code", "type", "error"} {
		value := strings.ToLower(report.Get(field).String())
		codes = append(codes, value)
		if code, err := strconv.Atoi(value); err == nil && failure.Status == 0 && code >= 400 && code < 600 {
			failure.Status = code
		}
	}
	failure.classify(codes)
	if delay, err := time.ParseDuration(cmp.Or(report.Get("details.#.retryDelay|0").Str, firstGroup(waitWords, failure.report))); err == nil {
		failure.RetryAfter = min(max(delay, 0), maxRetryAfter)
	}
	return failure
}

func messageOf(report gjson.Result, body string, status int) string {
	if strings.HasPrefix(body, "<") { // a proxy's HTML page says no more than its status
		body = ""
	}
	for _, field := range []string{"message", "Message", "error_description", "error", "detail"} {
		if message := report.Get(field).Str; message != "" {
			if upstream := report.Get("metadata.raw").Str; upstream != "" { // OpenRouter's own message only says that there was an error
				message += ": " + upstream
			}
			return message
		}
	}
	return cmp.Or(body, http.StatusText(status), "the provider reported an error and gave no reason")
}

func (e *Error) classify(codes []string) {
	coded := func(known ...string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(known, code) })
	}
	// A report may quote the request, so its words count only where nothing else would be quoted.
	words := strings.ToLower(e.Message)
	if e.Status == http.StatusTooManyRequests {
		words = e.report
	}
	switch {
	case coded(brokenCallCode):
		e.Transient = true
	case e.Status == http.StatusRequestEntityTooLarge, coded(overflowCodes...), overflowWords.MatchString(words):
		e.Kind = ContextOverflow
	case e.Status == http.StatusPaymentRequired, coded(exhaustedCodes...), e.Status < 500 && exhaustedWords.MatchString(words):
		e.Kind = QuotaExhausted
	case e.Status == http.StatusUnauthorized, coded("authentication_error", "invalid_api_key", "invalid_grant"),
		e.Status == http.StatusForbidden && e.says("security token", "signature", "api key"),
		e.Status == http.StatusBadRequest && e.says("api_key_invalid", "incorrect api key"):
		e.Kind = Unauthorized
	case e.Status == 0:
		e.Transient = coded(transientCodes...)
	default:
		e.Transient = e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Status >= 500
	}
}

// says reports whether the provider's report holds any of these, which are in lower case.
func (e *Error) says(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(e.report, word) })
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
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
