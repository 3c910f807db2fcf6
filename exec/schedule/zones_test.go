package schedule

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

const day = 24 * time.Hour

// span is a stretch of time in which a zone's clocks keep one offset.
type span struct {
	start, end time.Time
	offset     time.Duration
}

// spansOf finds a zone's clock changes by reading its clocks, each day and then each minute.
func spansOf(zone *time.Location, from, to time.Time) []span {
	offset := func(at time.Time) time.Duration {
		_, seconds := at.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	spans := []span{{from, to, offset(from)}}
	for at := from; at.Before(to); {
		switch last := &spans[len(spans)-1]; {
		case offset(at) != last.offset:
			last.end = at
			spans = append(spans, span{at, to, offset(at)})
		case offset(at.Add(day)) == last.offset:
			at = at.Add(day)
		default:
			at = at.Add(time.Minute)
		}
	}
	return spans
}

// pattern is a schedule, and the same as plain facts.
type pattern struct {
	api.Schedule
	onDay   func(date time.Time) bool
	minutes []int // of the day, in order
}

// expected lets the clocks run, and fires when they first reach or pass a time. It shares
// neither the cron library nor firstInstant with the product.
func (p pattern) expected(spans []span, after, through time.Time) (due []int64) {
	for date := after.Truncate(day).Add(-day); date.Before(through.Add(day)); date = date.Add(day) {
		for i := 0; i < len(p.minutes) && p.onDay(date); i++ {
			wall := date.Add(time.Duration(p.minutes[i]) * time.Minute)
			s := spans[slices.IndexFunc(spans, func(s span) bool { return wall.Before(s.end.Add(s.offset)) })]
			at := max(s.start.UnixMilli(), wall.Add(-s.offset).UnixMilli())
			if at > after.UnixMilli() && at <= through.UnixMilli() {
				due = append(due, at)
			}
		}
	}
	return slices.Compact(due)
}

// onTheClock reads the clocks each quarter of an hour, and fires whenever they show one of the minutes.
func onTheClock(zone *time.Location, after, through time.Time, minutes ...int) (due []int64) {
	for at := after.Truncate(15 * time.Minute).Add(15 * time.Minute); !at.After(through); at = at.Add(15 * time.Minute) {
		if slices.Contains(minutes, at.In(zone).Minute()) {
			due = append(due, at.UnixMilli())
		}
	}
	return due
}

func weeklyAt(minute int, days ...api.Weekday) pattern {
	return pattern{
		api.Schedule{Kind: api.ScheduleWeekly, DaysOfWeek: days, TimeOfDay: fmt.Sprintf("%d:%02d", minute/60, minute%60)},
		func(date time.Time) bool { return slices.Contains(days, api.Weekday(date.Weekday())) }, []int{minute},
	}
}

func dailyAt(minute int) pattern { return weeklyAt(minute, 0, 1, 2, 3, 4, 5, 6) }

func TestEveryZoneForAYear(t *testing.T) {
	t.Parallel()
	from := time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC) // a leap year
	to, rng, changes := from.AddDate(1, 0, 1), rand.New(rand.NewPCG(1, 2)), 0
	nights := pattern{api.Schedule{Kind: api.ScheduleCron, Expression: "*/30 0-3 * * sun"},
		func(date time.Time) bool { return date.Weekday() == time.Sunday }, []int{0, 30, 60, 90, 120, 150, 180, 210}}
	monthEnds := pattern{api.Schedule{Kind: api.ScheduleCron, Expression: "59 23 29,31 * *"},
		func(date time.Time) bool { return date.Day() == 29 || date.Day() == 31 }, []int{1439}}

	for _, name := range strings.Fields(zoneNames) {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		spans := spansOf(zone, from.Add(-5*day), to.Add(5*day))
		wantTimes := func(s api.Schedule, after, through time.Time, want []int64) {
			s.Timezone = strings.ToLower(name)
			times := timesOf(t, s, 0)
			if got := slices.Collect(times.Between(after.UnixMilli(), through.UnixMilli())); len(want) == 0 || !slices.Equal(got, want) {
				t.Fatalf("%+v after %v comes due at\n%v, want\n%v", s, after, got, want)
			}
			// A restart asks from any moment, not from the last occurrence.
			for range 8 {
				at := after.UnixMilli() + rng.Int64N(want[len(want)-1]-after.UnixMilli())
				if i, _ := slices.BinarySearch(want, at+1); times.Next(at) != want[i] {
					t.Fatalf("%+v after %d is next due at %d, want %d", s, at, times.Next(at), want[i])
				}
			}
		}
		compare := func(p pattern, after, through time.Time) {
			wantTimes(p.Schedule, after, through, p.expected(spans, after, through))
		}
		for _, p := range []pattern{dailyAt(rng.IntN(1440)), weeklyAt(rng.IntN(1440), api.Weekday(rng.IntN(7))), nights, monthEnds} {
			compare(p, from, to)
		}
		for _, s := range spans[1:] {
			changes++
			eve, morrow := s.start.Add(-day), s.start.Add(day)
			wantTimes(cronIn("0,45 * * * *", ""), eve, morrow, onTheClock(zone, eve, morrow, 0, 45))
			for near := -2 * time.Hour; near <= 2*time.Hour; near += 30 * time.Minute {
				wall := s.start.Add(s.offset + near)
				compare(dailyAt(wall.Hour()*60+wall.Minute()), s.start.Add(-2*day), s.start.Add(2*day))
			}
		}
	}
	if changes < 300 {
		t.Errorf("the year had only %d clock changes", changes)
	}
}

func TestZoneNamesAreThoseOfTheEmbeddedData(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	for _, file := range archive.File {
		if !slices.Contains(strings.Fields(zoneNames), file.Name) {
			t.Errorf("add %s to zones.txt", file.Name)
		}
	}
}
