// Package timeline tells what happened, in order, from the rows that runs keep anyway.
//
// No table has an index by time, since every step would pay for it. A page is a
// merge instead: runs are opened in the order in which they reach the page, and
// only until the next one cannot. So its cost follows the runs that overlap it.
//
// Not for import outside this module.
package timeline

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	defaultLimit = 100
	// A page ends early after maxOpened runs, so that a filter which matches little
	// does not hold a snapshot for long.
	maxOpened    = 2000
	maxPageBytes = 4 << 20
)

// mark is an entry that has its place, and has not been read yet.
type mark struct {
	place
	kind string
	read func() (api.TimelineEntry, error)
}

// page collects the marks nearest to its cursor.
type page struct {
	q       database.Reader
	agentID string
	request *api.GetTimeline
	cursor  cursor
	limit   int
	// from and to bound the times that it can hold.
	from, to int64
	// marks is sorted, and has one more than limit if there is a next page.
	marks []mark
	// reach is the time before which nothing was left out, if the search ended early.
	reach *int64
}

// Read returns a page of agentID's timeline. The caller has checked that what the
// request selects is that agent's. scrub removes secrets from content.
func Read(q database.Reader, agentID string, request *api.GetTimeline, scrub func(string) string) (*api.GetTimelineResponse, error) {
	p := &page{q: q, agentID: agentID, request: request, limit: int(*cmp.Or(request.Limit, new(int64(defaultLimit))))}
	p.from, p.to = request.Since, cmp.Or(request.Until, math.MaxInt64)
	var err error
	if p.cursor, err = parseCursor(request.Cursor); err != nil {
		return nil, err
	}
	if p.cursor.set && request.NewestFirst {
		p.to = min(p.to, p.cursor.at)
	} else if p.cursor.set {
		p.from = max(p.from, p.cursor.at)
	}
	if err := cmp.Or(p.addFirings(agentID), p.addRuns(agentID)); err != nil {
		return nil, err
	}
	return p.response(scrub)
}

func (p *page) compare(a, b place) int {
	if p.request.NewestFirst {
		return b.compare(a)
	}
	return a.compare(b)
}

// wants reports whether the request can match one of kinds.
func (p *page) wants(kinds ...string) bool {
	r := p.request
	return slices.ContainsFunc(kinds, func(kind string) bool {
		neverFails := kind == api.TimelineRun || kind == api.TimelineMessage || kind == api.TimelineModel || kind == api.TimelineArtifact
		return (len(r.Kinds) == 0 || slices.Contains(r.Kinds, kind)) && (r.Tool == "" || kind == api.TimelineTool) && (!r.Failed || !neverFails)
	})
}

// isPast reports whether the page is full of entries that come before a time.
func (p *page) isPast(at int64) bool {
	return len(p.marks) > p.limit && p.compare(place{at: at}, place{at: p.marks[p.limit].at}) > 0
}

// errEnough ends a query whose later rows are past the page.
var errEnough = errors.New("the page is full")

func (p *page) add(m mark, failed bool) {
	if !p.wants(m.kind) || p.request.Failed && !failed || m.at < p.from || m.at > p.to || p.cursor.set && p.compare(m.place, p.cursor.place) <= 0 {
		return
	}
	i, _ := slices.BinarySearchFunc(p.marks, m, func(a, b mark) int { return p.compare(a.place, b.place) })
	p.marks = slices.Insert(p.marks, i, m)
	p.marks = p.marks[:min(len(p.marks), p.limit+1)]
}

// each visits a query's rows until visit returns errEnough.
func (p *page) each(visit func(database.Row) error, query string, args ...any) error {
	_, err := database.All(p.q, func(row database.Row) (struct{}, error) { return struct{}{}, visit(row) }, query, args...)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// direction follows ORDER BY.
func (p *page) direction() string {
	if p.request.NewestFirst {
		return " DESC"
	}
	return " ASC"
}

func (p *page) response(scrub func(string) string) (*api.GetTimelineResponse, error) {
	response := &api.GetTimelineResponse{Entries: []api.TimelineEntry{}}
	next := p.cursor
	var edge place
	if p.reach != nil {
		edge = justBefore(*p.reach, p.request.NewestFirst)
	}
	size := 0
	for _, m := range p.marks {
		if p.reach != nil && p.compare(m.place, edge) > 0 {
			break
		}
		if len(response.Entries) == p.limit || size > maxPageBytes {
			response.NextCursor = next.String()
			return response, nil
		}
		entry, err := m.read()
		if err != nil {
			return nil, err
		}
		entry.Kind, entry.At = m.kind, m.at
		size += fitContent(&entry, p.request.Content, scrub)
		response.Entries, next.place = append(response.Entries, entry), m.place
	}
	if p.reach != nil {
		next.place = edge
		response.NextCursor = next.String()
	}
	return response, nil
}
