package publish

import "github.com/seed-agents/seed-agents/schema/store"

// report is the output of a delivered intent.
type report struct{ in intent }

func (r report) MarshalJSON() ([]byte, error) { return store.JSON(r.in.Result) }

// Published lists the files, then the address that the blobs changed.
func (r report) Published() (urls []string) {
	for _, file := range r.in.Files {
		urls = append(urls, "ipfs://"+file)
	}
	if len(r.in.Blobs) > 0 && r.in.Expected.Address != "" {
		urls = append(urls, r.in.Expected.Address)
	}
	return urls
}
