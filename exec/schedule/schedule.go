// Package schedule checks schedules and says when they come due. It reads no clock.
// Times are Unix milliseconds.
//
// There is one rule for clock changes: a time of day comes due once, at the first moment
// when the zone's clocks show it or later. So a repeated time is its first occurrence, and a
// skipped one is the end of the gap. An interval keeps to elapsed time, and so does a cron
// expression for every hour, which names no time of day.
//
// Not for import outside this module.
package schedule

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/seed-agents/seed-agents/wire/api"
)

// Times are the occurrences of a schedule.
type Times struct {
	// next is Next.
	next func(after int64) int64
}

// Of reads a schedule that Normalize has returned. An interval counts from anchor.
func Of(s api.Schedule, anchor int64) (Times, error) {
	switch s.Kind {
	case api.ScheduleInterval:
		step := intervalOf(s).Milliseconds()
		return Times{func(after int64) int64 { return anchor + (max(after-anchor, 0)/step+1)*step }}, nil
	case api.ScheduleOnce:
		return Times{func(after int64) int64 {
			if after < s.RunAt {
				return s.RunAt
			}
			return 0
		}}, nil
	}
	zone, zoneErr := findZone(s.Timezone)
	walls, err := wallTimes(s)
	if err == nil && coversEveryHour(walls[0]) {
		return Times{func(after int64) int64 { return nextShown(zone, walls[0], after) }}, zoneErr
	}
	return Times{func(after int64) int64 { return nextIn(zone, walls, after) }}, cmp.Or(zoneErr, err)
}

// Next returns the first occurrence after a time, or zero if there is none.
func (t Times) Next(after int64) int64 { return t.next(after) }

// Between yields the occurrences after one time and through another, in order.
func (t Times) Between(after, through int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for at := t.next(after); at != 0 && at <= through && yield(at); {
			at = t.next(at)
		}
	}
}

func intervalOf(s api.Schedule) time.Duration {
	if s.Unit == api.UnitHours {
		return time.Duration(s.Every) * time.Hour
	}
	return time.Duration(s.Every) * time.Minute
}

// wallTimes returns a weekly or cron schedule as cron schedules in UTC. The library's own
// handling of zones skips a time in a gap and doubles a repeated one, so it sees none.
func wallTimes(s api.Schedule) (walls []cron.Schedule, err error) {
	if s.Kind == api.ScheduleCron {
		wall, err := parseCron(s.Expression)
		return []cron.Schedule{wall}, err
	}
	days := ""
	for _, day := range s.DaysOfWeek {
		days += fmt.Sprintf(",%d", day)
	}
	for _, text := range append([]string{s.TimeOfDay}, s.TimesOfDay...) {
		clock, err := parseClock(text)
		if err != nil {
			return nil, err
		}
		wall, err := parseCron(fmt.Sprintf("%d %d * * %s", clock.Minute(), clock.Hour(), days))
		if err != nil {
			return nil, err
		}
		walls = append(walls, wall)
	}
	return walls, nil
}

func nextIn(zone *time.Location, walls []cron.Schedule, after int64) (earliest int64) {
	second := time.UnixMilli(after).Unix()
	shown := time.Unix(second+offsetAt(zone, second), 0).UTC()
	for _, times := range walls {
		// While an hour is repeated, its times have already come.
		for wall := times.Next(shown); !wall.IsZero(); wall = times.Next(wall) {
			if at := firstInstant(zone, wall.Unix()) * 1000; at > after {
				earliest = min(at, cmp.Or(earliest, at))
				break
			}
		}
	}
	return earliest
}

// nextShown returns the next moment at which the zone's clocks show one of the times: twice in
// a repeated hour, and never in a skipped one.
func nextShown(zone *time.Location, times cron.Schedule, after int64) (earliest int64) {
	second := time.UnixMilli(after).Unix()
	// If the clocks are about to go back, they will show earlier times than they do now.
	lowest := second + min(offsetAt(zone, second), offsetAt(zone, second+widestOffset))
	for wall := times.Next(time.Unix(lowest, 0).UTC()); !wall.IsZero(); wall = times.Next(wall) {
		before, later := offsetsAround(zone, wall.Unix())
		for _, offset := range []int64{before, later} {
			if at := wall.Unix() - offset; at > second && offsetAt(zone, at) == offset {
				earliest = min(at, cmp.Or(earliest, at))
			}
		}
		if earliest != 0 && earliest <= wall.Unix()-max(before, later) {
			break
		}
	}
	return earliest * 1000
}
