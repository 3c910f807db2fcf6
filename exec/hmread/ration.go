package hmread

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// One text can lead to a hundred requests, whose answers are all held at once.
const (
	// embeddedBytes is the most that is fetched for what one text embeds and mentions.
	embeddedBytes = 32 << 20
	// strangerBytes is the most that one read takes from a site that a model chose.
	strangerBytes = 8 << 20
)

// rationed returns a client of the same site whose answers may come to limit bytes together.
func rationed(from *site.Client, limit int64) *site.Client {
	client, web := *from, *cmp.Or(from.HTTP, http.DefaultClient)
	r := &ration{next: web.Transport, limit: limit}
	if r.next == nil {
		r.next = http.DefaultTransport
	}
	web.Transport, client.HTTP = r, &web
	return &client
}

type ration struct {
	next  http.RoundTripper
	limit int64
	used  atomic.Int64
}

func (r *ration) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		response.Body = rationedBody{response.Body, r}
	}
	return response, err
}

type rationedBody struct {
	io.ReadCloser
	*ration
}

func (b rationedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.used.Add(int64(n)) > b.limit {
		return 0, fmt.Errorf("its answers are %w, at over %d MiB for one read", site.ErrTooLarge, b.limit>>20)
	}
	return n, err
}
