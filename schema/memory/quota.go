package memory

import (
	"fmt"
	"math"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
)

func (m Of) quota() files.Quota { return files.Quota{Account: m.Owner, MiB: m.QuotaMiB} }

// Free is how much more the owner may store. It is negative for one who is over the quota.
func (m Of) Free(q database.Reader) (int64, error) {
	if m.QuotaMiB == 0 {
		return math.MaxInt64, nil
	}
	usage, err := files.UsageOf(q, m.Owner)
	return int64(m.QuotaMiB)<<20 - usage.Kept - usage.Staged, err
}

// OverQuota is the error for changes that add more than Free.
func (m Of) OverQuota() error {
	return fmt.Errorf("the changes do not fit in the owner's storage quota of %d MiB; delete some files, or ask the operator to raise --quota-storage-mib", m.QuotaMiB)
}
