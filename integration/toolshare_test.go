package integration

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

func TestOneAccountsSlowCallsLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	const calls, readsPerAccount = 80, 24 // the queue has 64 workers
	server := startServer(t, "--allow-private-network", "--max-concurrent-model-runs=4")
	arrived, release := make(chan struct{}, 10*calls), make(chan struct{})
	site := webSite(t, map[string]http.HandlerFunc{
		"GET /quick": servingAs("text/plain", "quick"),
		"GET /slow": func(w http.ResponseWriter, r *http.Request) {
			arrived <- struct{}{}
			select {
			case <-release:
				_, _ = io.WriteString(w, "slow")
			case <-r.Context().Done():
			}
		},
	})
	greedy, other := newTree(t, server), newTree(t, server)
	rootID := greedy.launch(task(scripted(fmt.Sprintf(`
		const pages = await Promise.all(Array.from({length: %d}, () => ctx.call('read', {address: '%s/slow', options: {raw: true}})))
		return pages.filter((page) => page.markdown === 'slow').length`, calls, site))))
	for range readsPerAccount {
		receive(t, arrived)
	}
	wantSame(t, "the other account's page", other.readPage(site+"/quick").Markdown, "quick")
	wantSame(t, "further slow reads", len(arrived), 0)

	greedy.restart()
	for range readsPerAccount {
		receive(t, arrived)
	}
	close(release)
	_, output := greedy.outcomeOf(rootID)
	wantSame(t, "the pages that were read", output, fmt.Sprint(calls))
}
