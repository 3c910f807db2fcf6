package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/memory"
)

// brawl has calls and writes fight over a few names. No two writes have the same bytes.
type brawl struct {
	*desk
	random *rand.Rand
	serial int
}

func (b *brawl) path() string {
	segments := make([]string, 1+b.random.IntN(3))
	for i := range segments {
		segments[i] = []string{"a", "a.b", "é"}[b.random.IntN(3)]
	}
	return strings.Join(segments, "/")
}

func (b *brawl) content() string {
	b.serial++
	return fmt.Sprintf("%06d", b.serial) + strings.Repeat("x", []int{0, 0, 0, 0, 0, 20 << 10}[b.random.IntN(6)])
}

// code makes changes of which many fail, as when a file is in the way.
func (b *brawl) code(s *session) {
	for range b.random.IntN(6) {
		switch path := b.path(); b.random.IntN(8) {
		case 0, 1:
			_ = os.RemoveAll(s.at(path))
		case 2:
			_ = os.Symlink("/missing/"+b.content()[:6], s.at(path))
		case 3:
			_ = os.Chmod(s.at(path), 0o750)
		case 4:
			_ = os.Rename(s.at(path), s.at(b.path()))
		case 5:
			_ = os.MkdirAll(s.at(path), 0o755)
		default:
			_ = s.tryPut(path, b.content())
		}
	}
	if b.random.IntN(5) == 0 {
		for i := range 130 { // too many for one transaction
			_ = s.tryPut(fmt.Sprint("a/a/", i), b.content()[:6])
		}
	}
}

func (b *brawl) writes() {
	for range b.random.IntN(3) {
		if b.random.IntN(2) == 0 {
			b.delete(b.path())
		} else {
			_ = b.tryWrite(b.path(), b.content())
		}
	}
}

func contentsOf(p picture) map[string]bool {
	contents := map[string]bool{}
	for _, e := range p {
		if !e.mode.IsDir() {
			contents[e.content] = true
		}
	}
	return contents
}

// finish commits a call amid writes, and checks that nobody's bytes were lost.
func (b *brawl) finish(s *session, base picture, seen map[string]int) {
	began, ended := contentsOf(base), contentsOf(s.onDisk())
	b.writes()
	unstaged := b.inMemory()
	s.stage()
	b.wantEqual("memory while a call is staged", b.inMemory(), unstaged)
	b.writes()
	before := b.inMemory()
	if b.random.IntN(8) == 0 {
		s.Close()
		b.wantEqual("memory after a call was given up", b.inMemory(), before)
		return
	}
	report := s.commit()
	b.check(report.Unsaved)
	after := b.inMemory()
	kept := contentsOf(after)
	for content := range ended {
		if !began[content] && !kept[content] {
			b.Fatalf("the call's %q is lost:\n%v", content, after)
		}
	}
	for content := range contentsOf(before) {
		if removed := began[content] && !ended[content]; !removed && !kept[content] {
			b.Fatalf("%q is lost, which the call left alone:\n%v", content, after)
		}
	}
	for _, conflict := range report.Conflicts {
		seen[conflict.Outcome]++
	}
}

func TestOverlappingCallsAndWritesLoseNothing(t *testing.T) {
	b := &brawl{desk: newDesk(t, Config{}), random: rand.New(rand.NewPCG(7, 1))}
	seen := map[string]int{}
	for round := range 60 {
		first, second := b.begin(), b.begin()
		base := b.inMemory()
		b.wantEqual("the first folder", first.onDisk(), base)
		b.wantEqual("the second folder", second.onDisk(), base)
		b.code(first)
		b.code(second)
		b.finish(first, base, seen)
		b.finish(second, base, seen)
		b.wantNoLeftovers()

		alone := b.begin()
		b.code(alone)
		if round%4 == 0 {
			for path := range b.inMemory() {
				if strings.Contains(path, "conflict") || strings.HasPrefix(path, "a/a/") {
					_ = os.RemoveAll(alone.at(path))
				}
			}
		}
		left := alone.onDisk()
		b.wantEqual("the conflicts of a call alone", alone.end().ConflictsTotal, 0)
		b.wantEqual("memory after a call alone", b.inMemory(), left)
	}
	for _, outcome := range []string{memory.SavedAside, memory.NotRemoved, memory.Restored} {
		if seen[outcome] == 0 {
			t.Errorf("no conflict ended as %s", outcome)
		}
	}
}
