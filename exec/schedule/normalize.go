package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	longestInterval = 10 * 366 * 24 * time.Hour
	// latestRunAt is the end of the year 9999.
	latestRunAt = 253402300799999
	clockLayout = "15:04"
)

// Normalize returns a schedule in its stored form, with only the fields of its kind.
// An error starts with the name of the field at fault.
func Normalize(s api.Schedule) (api.Schedule, error) {
	switch strings.ToLower(s.Kind) {
	case api.ScheduleInterval:
		return normalInterval(s)
	case api.ScheduleWeekly:
		return normalWeekly(s)
	case api.ScheduleOnce:
		return normalOnce(s)
	case api.ScheduleCron:
		return normalCron(s)
	}
	return s, fmt.Errorf("kind must be interval, weekly, once or cron, not %.40q", s.Kind)
}

func normalInterval(s api.Schedule) (api.Schedule, error) {
	normal := api.Schedule{Kind: api.ScheduleInterval, Every: 1}
	switch strings.ToLower(s.Unit) {
	case "minutes", "minute", "mins", "min", "m":
		normal.Unit = api.UnitMinutes
	case "hours", "hour", "hrs", "hr", "h":
		normal.Unit = api.UnitHours
	default:
		return s, fmt.Errorf("unit must be minutes or hours, not %.40q; for days, use hours or a weekly or cron schedule", s.Unit)
	}
	if most := int64(longestInterval / intervalOf(normal)); s.Every < 1 || s.Every > most {
		return s, fmt.Errorf("every must be from 1 to %d %s, not %d", most, normal.Unit, s.Every)
	}
	normal.Every = s.Every
	return normal, nil
}

func normalWeekly(s api.Schedule) (_ api.Schedule, err error) {
	normal := api.Schedule{Kind: api.ScheduleWeekly}
	for _, day := range s.DaysOfWeek {
		if day < 0 || day > 7 {
			return s, fmt.Errorf("daysOfWeek must hold 0 (Sunday) to 6, not %d", day)
		}
		normal.DaysOfWeek = append(normal.DaysOfWeek, day%7)
	}
	slices.Sort(normal.DaysOfWeek)
	if normal.DaysOfWeek = slices.Compact(normal.DaysOfWeek); len(normal.DaysOfWeek) == 0 {
		return s, errors.New("daysOfWeek needs at least one day, or it would never fire")
	}
	var times []string
	for _, text := range append([]string{cmp.Or(s.TimeOfDay, append(s.TimesOfDay, "")[0])}, s.TimesOfDay...) {
		clock, err := parseClock(text)
		if err != nil {
			return s, err
		}
		times = append(times, clock.Format(clockLayout))
	}
	slices.Sort(times)
	times = slices.Compact(times)
	if normal.TimeOfDay = times[0]; len(times) > 1 {
		normal.TimesOfDay = times
	}
	normal.Timezone, err = zoneName(s.Timezone)
	return normal, err
}

func parseClock(text string) (time.Time, error) {
	tidy := strings.NewReplacer("A.M.", "AM", "P.M.", "PM", ".", ":").Replace(strings.ToUpper(strings.Join(strings.Fields(text), "")))
	for _, layout := range []string{clockLayout, "15:04:05", "3:04PM", "3:04:05PM", "3PM"} {
		if clock, err := time.Parse(layout, tidy); err == nil && clock.Second() == 0 {
			return clock, nil
		}
	}
	return time.Time{}, fmt.Errorf("timeOfDay must be a time from 00:00 to 23:59, not %.40q", text)
}

func normalOnce(s api.Schedule) (_ api.Schedule, err error) {
	if s.RunAt < 1 || s.RunAt > latestRunAt {
		return s, fmt.Errorf("runAt must be a time in Unix milliseconds, before the year 10000, not %d", s.RunAt)
	}
	normal := api.Schedule{Kind: api.ScheduleOnce, RunAt: s.RunAt}
	if s.Timezone != "" {
		normal.Timezone, err = zoneName(s.Timezone)
	}
	return normal, err
}

func normalCron(s api.Schedule) (api.Schedule, error) {
	expression, prefixed := tidyCron(s.Expression)
	if err := checkCron(expression); err != nil {
		return s, err
	}
	zone, err := zoneName(cmp.Or(s.Timezone, prefixed, "UTC"))
	if err == nil && prefixed != "" && !strings.EqualFold(prefixed, zone) {
		err = fmt.Errorf("timezone is %s, but the expression names %s", zone, prefixed)
	}
	return api.Schedule{Kind: api.ScheduleCron, Expression: expression, Timezone: zone}, err
}

func zoneName(name string) (string, error) {
	if name == "" {
		return "", errors.New("timezone is required, such as Europe/Berlin or UTC")
	}
	zone, err := findZone(name)
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

// Describe puts a schedule that Normalize has returned into words.
func Describe(s api.Schedule) string {
	switch s.Kind {
	case api.ScheduleInterval:
		if s.Every == 1 {
			return "every " + strings.TrimSuffix(s.Unit, "s")
		}
		return fmt.Sprintf("every %d %s", s.Every, s.Unit)
	case api.ScheduleOnce:
		return "once, at " + Local(s, s.RunAt)
	case api.ScheduleCron:
		return fmt.Sprintf("cron %q in %s", s.Expression, s.Timezone)
	}
	days := make([]string, len(s.DaysOfWeek))
	for i, day := range s.DaysOfWeek {
		days[i] = time.Weekday(day).String()[:3]
	}
	if len(days) == 7 {
		days = []string{"day"}
	}
	return fmt.Sprintf("every %s at %s in %s", strings.Join(days, ", "), cmp.Or(strings.Join(s.TimesOfDay, ", "), s.TimeOfDay), s.Timezone)
}

// Local writes a time as the clocks of a schedule's zone show it.
func Local(s api.Schedule, at int64) string {
	zone, err := findZone(cmp.Or(s.Timezone, "UTC"))
	if err != nil {
		zone = time.UTC
	}
	return time.UnixMilli(at).In(zone).Format("Mon 2006-01-02 15:04 ") + zone.String()
}
