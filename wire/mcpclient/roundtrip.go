package mcpclient

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
)

const (
	maxRedirects = 5
	// refusalBytes is how much of a refusal is read. It is far more than is shown, so
	// that a secret is hidden before the text is cut.
	refusalBytes = 128 << 10
)

// roundTripper keeps net/http from repeating a request, and notes how far each one got.
type roundTripper struct {
	next http.RoundTripper
	sse  bool
}

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	posts := request.Method == http.MethodPost
	if posts {
		request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { note(ctx, func(f *facts) { f.written = true }) },
		}))
		// With this, net/http would send the body again after some failures that follow its arrival.
		request.GetBody = nil
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	status, complaint := response.StatusCode, ""
	if status >= http.StatusBadRequest {
		body, _ := io.ReadAll(io.LimitReader(response.Body, refusalBytes))
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		if !strings.Contains(response.Header.Get("Content-Type"), "html") {
			complaint = strings.TrimSpace(string(body))
		}
	}
	note(ctx, func(f *facts) {
		switch {
		case f.status != 0:
			// What follows an accepted request, such as its stream's resumption, cannot unsay that.
		case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
			f.written = false
		case status < http.StatusMultipleChoices || status >= http.StatusBadRequest:
			f.status, f.complaint = status, complaint
			f.inSession = posts && r.sse || request.Header.Get(transport.HeaderKeySessionID) != ""
		}
	})
	return response, nil
}

// sameOriginOnly keeps the headers, and a run's policy of hosts, to the origin that was configured.
func sameOriginOnly(next *http.Request, via []*http.Request) error {
	from, to := via[0].URL, next.URL
	next.Header.Del("Referer")
	upgrade := to.Scheme == "https" && to.Port() == ""
	switch {
	case !strings.EqualFold(from.Host, to.Host) || from.Scheme != to.Scheme && !upgrade:
		return fmt.Errorf("it redirects to another origin, %s://%s; save the new URL if you trust it", to.Scheme, to.Host)
	case next.Method != via[0].Method:
		return fmt.Errorf("it redirects with status %d, which drops the request; save the URL that it redirects to", next.Response.StatusCode)
	case len(via) > maxRedirects:
		return errors.New("it redirects in a loop")
	}
	return nil
}
