package files

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// EntryCost is what each file, directory and attachment counts besides its
// bytes, so that empty ones are not free.
const EntryCost = 4 << 10

// Usage is the bytes that count against an account's quota. Content that shares
// chunks counts in full, so that usage tells nothing about other accounts' files.
type Usage struct{ Kept, Staged int64 }

// UsageOf reads one row, whatever the account holds.
func UsageOf(q database.Reader, account string) (Usage, error) {
	return database.One(q, func(row database.Row) (usage Usage, err error) {
		err = row.Scan(&usage.Kept, &usage.Staged)
		return usage, err
	}, nil, `SELECT kept, staged FROM storage WHERE account = ?`, account)
}

// Quota is the room that an account has for one write.
type Quota struct {
	Account string
	// MiB is the account's limit, or zero for none.
	MiB int
	// Credit is what keeping the write will free: the size of the file that it
	// replaces, or less than nothing for the entries that it adds.
	Credit int64
}

// Check fails unless the account has room for more bytes than it has staged. An
// account that is over its quota has room for what it is about to free.
func (quota Quota) Check(q database.Reader, more int64) error {
	if quota.MiB == 0 {
		return nil
	}
	usage, err := UsageOf(q, quota.Account)
	used := usage.Kept + usage.Staged
	if err != nil || used+more-quota.Credit <= max(int64(quota.MiB)<<20, usage.Kept) {
		return err
	}
	return api.Errorf(http.StatusRequestEntityTooLarge,
		"This does not fit in the storage quota of %d MiB: the agent's owner has %.1f MiB in files, attachments, long tool results, triggers and unfinished uploads. "+
			"Delete some, or ask the operator to raise --quota-storage-mib.", quota.MiB, float64(used)/(1<<20))
}

// CheckSize fails if content of a known size will not fit, before any is staged.
func (quota Quota) CheckSize(q database.Reader, size int64) error {
	if size <= quota.Credit {
		return nil
	}
	return quota.Check(q, size)
}
