package httpapi

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

// limited holds a route to the limits on its sender's address, before anything
// is read of the body.
func (a *API) limited(serve http.HandlerFunc, refuse func(http.ResponseWriter, *api.Error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, leave, refusal := a.Senders.Enter(r)
		if refusal != nil {
			// net/http reads a little of a refused body, to keep the connection.
			_ = http.NewResponseController(w).SetReadDeadline(transferDeadline(time.Now(), 0))
			refuse(w, refusal)
			return
		}
		defer leave()
		serve(w, r.WithContext(ctx))
	}
}

func refuseAction(w http.ResponseWriter, refusal *api.Error) {
	setRetryAfter(w, refusal)
	body, _ := api.Encode(refusal) // two strings always encode
	writeCBOR(w, refusal.Status, body)
}

func refuseJSON(w http.ResponseWriter, refusal *api.Error) {
	setRetryAfter(w, refusal)
	writeJSON(w, refusal.Status, map[string]string{"error": refusal.Message})
}

func refuseText(w http.ResponseWriter, refusal *api.Error) {
	setRetryAfter(w, refusal)
	writeText(w, refusal.Status, refusal.Message)
}

func setRetryAfter(w http.ResponseWriter, refusal *api.Error) {
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
}
