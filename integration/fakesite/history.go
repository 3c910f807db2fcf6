package fakesite

import "time"

// LetHistoryPass waits until the clock is past every event of the feed so far. Blobs made in
// quick succession are stamped a little ahead, and a whole second reads as any time within it.
func (s *Site) LetHistoryPass() {
	var latest int64
	s.mu.Lock()
	for _, e := range s.feed {
		at := max(e.header().TS, e.observed)
		if at%1000 == 0 {
			at += 999
		}
		latest = max(latest, at)
	}
	s.mu.Unlock()
	time.Sleep(time.Until(time.UnixMilli(latest + 1)))
}
