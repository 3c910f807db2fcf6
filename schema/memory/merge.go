package memory

import (
	"crypto/rand"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// What becomes of a change to a path that someone else changed first.
const (
	// SavedAside: theirs stays, and ours gets a name beside it.
	SavedAside = "saved-aside"
	// NotRemoved: we removed it, and they wrote to it or into it.
	NotRemoved = "not-removed"
	// Restored: they removed it, and we wrote to it or into it.
	Restored = "restored"
)

// Conflict is a path that a batch and someone else both changed.
type Conflict struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
	SavedAs string `json:"savedAs,omitempty"`
}

// affectedBy returns the changes that writes at or below paths may have crossed.
func (p *progress) affectedBy(paths []string) []*Change {
	if p.partial || slices.Contains(paths, "") {
		return slices.Clone(p.changes)
	}
	if len(paths) == 0 {
		return nil
	}
	written, holdsWritten := map[string]bool{}, map[string]bool{}
	for _, at := range paths {
		for written[at] = true; at != ""; at = parentOf(at) {
			holdsWritten[at] = true
		}
	}
	var affected []*Change
	for _, c := range p.changes {
		crossed := holdsWritten[c.Path]
		for at := parentOf(c.Path); at != "" && !crossed; at = parentOf(at) {
			crossed = written[at]
		}
		if crossed {
			affected = append(affected, c)
		}
	}
	return affected
}

// merge amends the batch's rows so that, with what others have written, they make
// a tree that has lost no one's bytes. All its rows must have been written. It may
// be repeated.
func (s *step) merge(changes []*Change) error {
	for _, c := range changes {
		if err := s.mergePath(c); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) mergePath(c *Change) error {
	if c.Base == Directory && (c.Removed || !c.Mode.IsDir()) {
		// A directory stays for as long as something in it does.
		err := s.tx.Exec(`UPDATE memory SET removed_by = 0 WHERE agent_id = ?1 AND path = ?2 AND removed_by = ?3 AND EXISTS (
			SELECT 1 FROM memory WHERE agent_id = ?1 AND path > ?2 || '/' AND path < ?2 || '0' AND removed_by != ?3 AND `+live+`)`,
			s.AgentID, c.Path, s.id)
		if err != nil {
			return err
		}
	}
	at, err := s.look(c.Path)
	switch {
	case err != nil:
		return err
	case c.Removed && at.theirs.Version != Absent:
		s.note(Conflict{Path: c.Path, Outcome: NotRemoved})
		return nil
	case at.ours.Version == Absent:
		return nil
	case at.theirs.Version != Absent:
		return s.giveWay(at)
	case c.Base != Absent && !at.replacing:
		s.note(Conflict{Path: c.Path, Outcome: Restored})
	}
	return s.ensureDirectory(parentOf(c.Path))
}

// rivals are the rows that would be at a path after the commit.
type rivals struct {
	ours, theirs Entry
	// replacing says that there is also a row that the batch removes.
	replacing bool
}

func (s *step) look(path string) (at rivals, err error) {
	_, err = database.All(s.tx, func(row database.Row) (struct{}, error) {
		var added, removed bool
		entry, err := scanEntry(row, &added, &removed)
		switch {
		case added:
			at.ours = entry
		case removed:
			at.replacing = true
		default:
			at.theirs = entry
		}
		return struct{}{}, err
	}, `SELECT `+entryColumns+`, added_by = ?3, removed_by = ?3 FROM memory WHERE agent_id = ?1 AND path = ?2 AND (added_by = ?3 OR `+live+`)`,
		s.AgentID, path, s.id)
	return at, err
}

// ensureDirectory brings back a directory that someone removed from above our rows.
func (s *step) ensureDirectory(path string) error {
	if path == "" {
		return nil
	}
	at, err := s.look(path)
	if err != nil || at.ours.Version != Absent || at.theirs.Version == Directory {
		return err
	}
	directory := &Change{Entry: Entry{Path: path, Mode: directoryMode, Version: Directory}}
	if err := s.insert(s.tx, directory.Entry, s.id); err != nil {
		return err
	}
	s.adopt(directory)
	s.note(Conflict{Path: path, Outcome: Restored})
	return s.mergePath(directory)
}

// giveWay leaves a path to the other writer. Our row is dropped if it says the
// same, and otherwise moves aside with all that is below it.
func (s *step) giveWay(at rivals) (err error) {
	from, same := at.ours.Path, at.ours.Mode.IsDir() && at.theirs.Mode.IsDir()
	if !same && at.ours.Mode == at.theirs.Mode {
		if same, err = files.Same(s.tx, int64(at.ours.Version), int64(at.theirs.Version)); err != nil {
			return err
		}
	}
	if same {
		return s.tx.Exec(`DELETE FROM memory WHERE agent_id = ? AND path = ? AND added_by = ?`, s.AgentID, from, s.id)
	}
	at.ours.Path = asideName(from)
	s.adopt(&Change{Entry: at.ours})
	s.note(Conflict{Path: from, Outcome: SavedAside, SavedAs: at.ours.Path})
	return s.tx.Exec(`
		UPDATE memory SET path = ?4 || substr(path, length(?2) + 1), parent = iif(path = ?2, parent, ?4 || substr(parent, length(?2) + 1))
		WHERE agent_id = ?1 AND `+atOrBelow+` AND +added_by = ?3`, s.AgentID, from, s.id, at.ours.Path)
}

// adopt lists a row that merging made, so that a later merge looks after it too.
func (s *step) adopt(c *Change) {
	s.changes = append(slices.Clip(s.changes), c)
	s.written++
}

// asideName keeps a known extension last, so that clients can still show the file.
func asideName(taken string) string {
	directory, name := path.Split(taken)
	extension := ""
	if MimeType(name) != "" {
		extension = path.Ext(name)
	}
	return directory + cliptext.Bytes(strings.TrimSuffix(name, extension), 200) + ".conflict-" + strings.ToLower(rand.Text()[:8]) + extension
}

func (s *step) note(conflict Conflict) {
	if s.conflicts == nil {
		s.conflicts = map[string]Conflict{}
	}
	s.conflicts[conflict.Path] = conflict
}

func (s *step) sortedConflicts() (conflicts []Conflict) {
	for _, path := range slices.Sorted(maps.Keys(s.conflicts)) {
		conflicts = append(conflicts, s.conflicts[path])
	}
	return conflicts
}
