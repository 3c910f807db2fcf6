package feed

import (
	"context"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	// contactsTime is all that slow answers about some accounts can hold up the others.
	contactsTime   = 3 * time.Second
	contactsAtOnce = 16
	maxContactName = 256
)

// ContactNames returns what each owner calls other accounts, and nothing for an owner about whom
// the site did not answer. These names are all that a feed has different for each account.
func ContactNames(ctx context.Context, client *site.Client, owners ...string) map[string]map[string]string {
	ctx, cancel := context.WithTimeout(ctx, contactsTime)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	all, slots := map[string]map[string]string{}, make(chan struct{}, contactsAtOnce)
	for _, owner := range owners {
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			contacts, err := client.AccountContacts(ctx, owner)
			if err != nil {
				return
			}
			names := map[string]string{}
			for _, contact := range contacts {
				names[contact.Subject] = cliptext.Bytes(contact.Name, maxContactName)
			}
			mu.Lock()
			defer mu.Unlock()
			all[owner] = names
		})
	}
	asking.Wait()
	return all
}
