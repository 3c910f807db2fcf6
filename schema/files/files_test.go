package files

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
)

const afterReaders = 11 * time.Minute

func TestEverySizeAndRangeReadsBack(t *testing.T) {
	s := newShelf(t)
	for _, size := range []int{0, 1, inlineLimit, inlineLimit + 1, chunkSize, chunkSize + 1, batchSize, 2*batchSize + 7} {
		data := noise(byte(size), size)
		id := s.store(data)
		s.wantContent(id, data)
		for _, offset := range []int{0, size / 2, max(0, size-1), min(size, chunkSize-1), size} {
			got, err := s.find(id).Bytes(t.Context(), s.db, int64(offset), 300)
			if s.check(err); !bytes.Equal(got, data[offset:min(size, offset+300)]) {
				t.Errorf("%d bytes read wrongly from offset %d", size, offset)
			}
		}
	}
}

func TestEqualChunksAreStoredOnceAndLastAsLongAsAnyUse(t *testing.T) {
	s := newShelf(t)
	common := noise(1, 2*chunkSize)
	longer := append(bytes.Repeat(common, 2), 'x')
	first, second := s.store(common), s.store(longer)
	var third int64
	original := s.find(first)
	s.check(s.write(func(tx *database.Tx) error {
		shared, err := original.Share(tx, unlimited.Account)
		if err == nil {
			third, err = shared.Keep(tx, unlimited)
		}
		return err
	}))
	s.wantRows("chunks", 3)
	s.wantUsage(Usage{Kept: 8*chunkSize + 1 + 3*EntryCost})

	s.release(first)
	s.sweep(afterReaders)
	s.wantContent(second, longer)
	s.release(second)
	s.sweep(afterReaders)
	s.wantContent(third, common)
	s.wantRows("chunks", 2)
	s.release(third)
	s.sweep(afterReaders)
	s.wantRows("chunks", 0)
	s.wantRows("contents", 0)
}

func TestReleasedContentStopsCountingButOutlastsItsReaders(t *testing.T) {
	s := newShelf(t)
	data := noise(1, 2*chunkSize)
	id := s.store(data)
	content := s.find(id)
	s.release(id)
	s.wantUsage(Usage{})
	s.sweep(0)
	s.wantContent(id, data)

	s.sweep(afterReaders)
	if _, err := content.Bytes(t.Context(), s.db, 0, content.Size); !errors.Is(err, ErrExpired) {
		t.Errorf("a late reader got %v", err)
	}
}

func TestPartlySweptContentCannotBeKeptWhenTheClockStepsBack(t *testing.T) {
	s := newShelf(t)
	staged := s.stage(noise(1, (sweepChunks+2)*chunkSize))
	s.sweep(StagingTime - time.Minute)
	s.wantRows("chunks", sweepChunks+2)

	s.sweepOnce(StagingTime + time.Minute)
	s.wantRows("chunks", 2)
	s.wantUsage(Usage{})
	if _, err := s.keep(staged, unlimited); !errors.Is(err, ErrExpired) {
		t.Errorf("Keep returned %v", err)
	}
}

func TestFailedSourceLeavesNothing(t *testing.T) {
	s := newShelf(t)
	for _, size := range []int{10, 2*batchSize + 10} {
		source := io.MultiReader(bytes.NewReader(noise(1, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := Stage(t.Context(), s.db, unlimited, source); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d bytes Stage returned %v", size, err)
		}
	}
	s.wantUsage(Usage{})
	s.sweep(0)
	s.wantRows("chunks", 0)
}

func TestDiscardSparesKeptContent(t *testing.T) {
	s := newShelf(t)
	data := noise(1, chunkSize)
	kept, dropped := s.stage(data), s.stage(data)
	id, err := s.keep(kept, unlimited)
	s.check(err)
	kept.Discard(s.db)
	dropped.Discard(s.db)
	s.wantUsage(Usage{Kept: chunkSize + EntryCost})
	s.sweep(0)
	s.wantRows("contents", 1)
	s.wantContent(id, data)
}

func TestTinyPartsShareRows(t *testing.T) {
	s := newShelf(t)
	data := noise(1, 2*inlineLimit+chunkSize+200)
	s.store(data[:inlineLimit+1]) // another user of the chunk that the tail passes through
	var whole Staged
	s.check(s.write(func(tx *database.Tx) (err error) {
		whole, err = Begin(tx, unlimited.Account)
		return err
	}))
	for _, size := range []int{1, 1, inlineLimit - 3, 2, 1, inlineLimit - 2, chunkSize, 100, 100} {
		part := s.stage(data[whole.Size:][:size])
		s.check(s.write(func(tx *database.Tx) error { return whole.Extend(tx, unlimited, part) }))
	}
	s.wantContent(whole.ID, data)
	s.wantRows("chunks", 4)
	s.wantRows("contents", 2)
}

func TestQuotaStopsASourceWhileItArrives(t *testing.T) {
	s := newShelf(t)
	source := bytes.NewReader(noise(1, 6<<20))
	_, err := Stage(t.Context(), s.db, Quota{Account: unlimited.Account, MiB: 2}, source)
	if err == nil || !strings.Contains(err.Error(), "quota of 2 MiB") || !strings.Contains(err.Error(), "--quota-storage-mib") {
		t.Errorf("Stage returned %v", err)
	}
	if source.Len() < 3<<20 {
		t.Errorf("Stage read on until %d bytes were left", source.Len())
	}
	s.wantUsage(Usage{})
}

func TestOverTheQuotaOnlyWhatIsReplacedCanBeStaged(t *testing.T) {
	s := newShelf(t)
	s.store(noise(1, 2<<20))
	replacing := Quota{Account: unlimited.Account, MiB: 1, Credit: 2 * chunkSize}
	stage := func(size int) (Staged, error) {
		return Stage(t.Context(), s.db, replacing, bytes.NewReader(noise(2, size)))
	}
	if _, err := stage(2*chunkSize + 1); err == nil {
		t.Error("a larger replacement was staged")
	}
	first, err := stage(2 * chunkSize)
	s.check(err)
	if _, err := stage(2 * chunkSize); err == nil {
		t.Error("two writes were given the same credit")
	}
	if _, err := s.keep(first, Quota{Account: unlimited.Account, MiB: 1, Credit: -EntryCost}); err == nil {
		t.Error("it was kept although the file that it replaced had gone")
	}
	_, err = s.keep(first, replacing)
	s.check(err)
}
