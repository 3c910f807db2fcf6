package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"
)

// Litestream reads the WAL file directly, so it can stage a transaction whose
// frames are written but whose commit then never completes: the server was
// killed in its fsync, or the disk failed. SQLite writes the next commit over
// those frames. Litestream checks only the last of them, so it can miss that
// commit and build later files on pages that the database never had.
//
// The functions here compare each staged file with the database until SQLite
// has committed it. Nothing staged after a file that differs is uploaded.

var errUncommitted = errors.New("a staged transaction was never committed")

// confirm checks the staged files that are not known to be committed, up to newest.
func (c *capture) confirm(ctx context.Context, newest ltx.TXID) error {
	if c.committed >= newest {
		return nil
	}
	wal, _ := c.p.db.ReadWAL()
	// Read before the frames are, since frames below it can no longer change.
	var busy, frames, checkpointed int64
	if err := c.sql.QueryRowContext(ctx, `PRAGMA wal_checkpoint(NOOP)`).Scan(&busy, &frames, &checkpointed); err != nil {
		return err
	}
	for txid := c.committed + 1; txid <= newest; txid++ {
		header, err := c.p.db.StagedHeader(txid)
		if err != nil {
			return err
		}
		if !sameWAL(header, wal) {
			err = c.confirmCheckpointed(header, newest)
		} else if err = c.p.compareWithWAL(ctx, header); err == nil && header.WALOffset+header.WALSize > litestream.WALHeaderSize+frames*wal.FrameSize {
			continue // Its commit is still under way.
		}
		if err != nil {
			return err
		}
		c.committed = txid
	}
	return nil
}

// confirmCheckpointed checks a file from a WAL that has since started over. The
// database file then holds exactly the state at that WAL's end, and Litestream's
// read lock keeps it so. Only the last file of a WAL can be uncommitted.
func (c *capture) confirmCheckpointed(header ltx.Header, newest ltx.TXID) error {
	if header.MaxTXID < newest {
		next, err := c.p.db.StagedHeader(header.MaxTXID + 1)
		if err != nil || (next.WALSalt1 == header.WALSalt1 && next.WALSalt2 == header.WALSalt2) {
			return err
		}
	}
	actual := make([]byte, header.PageSize)
	return c.p.eachStagedPage(header, func(pgno uint32, page []byte) bool {
		_, err := c.file.ReadAt(actual, int64(pgno-1)*int64(len(page)))
		return err == nil && string(actual) == string(page)
	})
}

// compareWithWAL checks that the frames which a file was staged from are still there, unchanged.
func (p *process) compareWithWAL(ctx context.Context, header ltx.Header) error {
	if header.WALSize == 0 {
		return nil
	}
	file, err := os.Open(p.DBPath + "-wal")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var frames *litestream.WALReader
	if header.WALOffset == litestream.WALHeaderSize {
		frames, err = litestream.NewWALReader(file, p.log)
	} else {
		frames, err = litestream.NewWALReaderWithOffset(ctx, file, header.WALOffset, header.WALSalt1, header.WALSalt2, p.log)
	}
	seed, sums, page := maphash.MakeSeed(), map[uint32]uint64{}, make([]byte, header.PageSize)
	for left := header.WALSize; left > 0 && err == nil; left -= litestream.WALFrameHeaderSize + int64(len(page)) {
		var pgno uint32
		if pgno, _, err = frames.ReadFrame(ctx, page); pgno <= header.Commit {
			sums[pgno] = maphash.Bytes(seed, page)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %s", errUncommitted, err.Error())
	}
	err = p.eachStagedPage(header, func(pgno uint32, page []byte) bool {
		sum, fromWAL := sums[pgno]
		delete(sums, pgno)
		return !fromWAL || sum == maphash.Bytes(seed, page)
	})
	if err == nil && len(sums) > 0 {
		return errUncommitted
	}
	return err
}

// eachStagedPage returns errUncommitted at the first page for which matches is false.
func (p *process) eachStagedPage(header ltx.Header, matches func(pgno uint32, page []byte) bool) error {
	file, err := os.Open(p.db.StagedPath(header.MaxTXID))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	decoder, page := ltx.NewDecoder(bufio.NewReaderSize(file, 32<<10)), make([]byte, header.PageSize)
	for err = decoder.DecodeHeader(); err == nil; {
		var at ltx.PageHeader
		if err = decoder.DecodePage(&at, page); err == nil && !matches(at.Pgno, page) {
			return errUncommitted
		}
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated file.
		return nil
	}
	return err
}
