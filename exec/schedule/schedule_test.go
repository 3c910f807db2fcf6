package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

func timesOf(t *testing.T, s api.Schedule, anchor int64) Times {
	t.Helper()
	normal, err := Normalize(s)
	if err != nil {
		t.Fatal(err)
	}
	times, err := Of(normal, anchor)
	if err != nil {
		t.Fatal(err)
	}
	return times
}

func cronIn(expression, zone string) api.Schedule {
	return api.Schedule{Kind: api.ScheduleCron, Expression: expression, Timezone: zone}
}

func weekly(clock, zone string, days ...api.Weekday) api.Schedule {
	return api.Schedule{Kind: api.ScheduleWeekly, DaysOfWeek: days, TimeOfDay: clock, Timezone: zone}
}

// wantDue checks the occurrences between two times. All are in UTC.
func wantDue(t *testing.T, s api.Schedule, after, through string, want ...string) {
	t.Helper()
	const layout = "2006-01-02 15:04"
	from, _ := time.Parse(layout, after)
	to, _ := time.Parse(layout, through)
	var got []string
	for at := range timesOf(t, s, from.UnixMilli()).Between(from.UnixMilli(), to.UnixMilli()) {
		got = append(got, time.UnixMilli(at).UTC().Format(layout))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		t.Errorf("%+v comes due at\n%q, want\n%q", s, got, want)
	}
}

func TestClockChanges(t *testing.T) {
	// A skipped time is the end of the gap, and a repeated one is its first occurrence, east and west.
	wantDue(t, cronIn("30 2 * * *", "America/New_York"), "2027-03-13 00:00", "2027-03-16 00:00", "2027-03-13 07:30", "2027-03-14 07:00", "2027-03-15 06:30")
	wantDue(t, cronIn("30 1 * * *", "America/New_York"), "2027-11-06 00:00", "2027-11-09 00:00", "2027-11-06 05:30", "2027-11-07 05:30", "2027-11-08 06:30")
	wantDue(t, weekly("02:30", "Europe/Berlin", 0), "2027-03-27 00:00", "2027-03-29 00:00", "2027-03-28 01:00")
	wantDue(t, weekly("02:30", "Europe/Berlin", 0), "2027-10-30 00:00", "2027-11-01 00:00", "2027-10-31 00:30")
	wantDue(t, cronIn("0 9 * * *", "Australia/Lord_Howe"), "2027-10-01 00:00", "2027-10-03 00:00", "2027-10-01 22:30", "2027-10-02 22:00")
	// Samoa had no 30 December 2011.
	wantDue(t, cronIn("0 9 * * *", "Pacific/Apia"), "2011-12-29 00:00", "2011-12-31 00:00", "2011-12-29 19:00", "2011-12-30 10:00", "2011-12-30 19:00")
	wantDue(t, api.Schedule{Kind: api.ScheduleInterval, Every: 2, Unit: api.UnitHours, Timezone: "America/New_York"},
		"2027-03-14 04:00", "2027-03-14 10:00", "2027-03-14 06:00", "2027-03-14 08:00", "2027-03-14 10:00")
}

func TestCronForEveryHourKeepsToElapsedTime(t *testing.T) {
	wantDue(t, cronIn("*/30 * * * *", "America/New_York"), "2027-11-07 04:45", "2027-11-07 07:00",
		"2027-11-07 05:00", "2027-11-07 05:30", "2027-11-07 06:00", "2027-11-07 06:30", "2027-11-07 07:00")
	wantDue(t, cronIn("@hourly", "Europe/Berlin"), "2027-10-30 23:30", "2027-10-31 02:00", "2027-10-31 00:00", "2027-10-31 01:00", "2027-10-31 02:00")
	wantDue(t, cronIn("30 0-23 * * *", "America/New_York"), "2027-03-14 06:00", "2027-03-14 08:30", "2027-03-14 06:30", "2027-03-14 07:30", "2027-03-14 08:30")
	// From summer to a day in winter.
	wantDue(t, cronIn("0 * 1 1 *", "Europe/Berlin"), "2027-07-01 00:00", "2028-01-01 00:00", "2027-12-31 23:00", "2028-01-01 00:00")
}

func TestCase02WeeklyBeyondUTCPlus12(t *testing.T) {
	wantDue(t, weekly("09:00", "Pacific/Kiritimati", 1), "2026-09-01 00:00", "2026-09-13 18:00", "2026-09-06 19:00")
}

func TestOrdinarySpellings(t *testing.T) {
	twice := weekly("", "utc", 7, 0)
	twice.TimesOfDay = []string{"5 pm", "9.00"}
	for want, spellings := range map[string][]api.Schedule{
		"every Mon, Fri at 09:00 in America/New_York": {
			weekly("9:00", "america/new_york", 5, 1, 1), weekly("09:00:00", "America/New York", 1, 5), weekly("9am", "AMERICA/NEW_YORK", 1, 5), weekly("9:00 a.m.", "America/New_York", 1, 5),
		},
		"every Sun at 09:00, 17:00 in UTC":         {twice},
		"every hour":                               {{Kind: "Interval", Every: 1, Unit: "Hour"}},
		`cron "0 9 * jan mon-fri" in Asia/Tokyo`:   {cronIn(" 0  9 * January Monday-FRI", "asia/tokyo"), cronIn("CRON_TZ=Asia/Tokyo 0 9 * JAN mon-fri", "")},
		`cron "0 9 * * 5-6,0" in UTC`:              {cronIn("0 9 * * 5-7", ""), cronIn("0 9 * * 5-6,7", "")},
		`cron "@daily" in UTC`:                     {cronIn("@Daily", "")},
		`cron "0 0 29 2 *" in UTC`:                 {cronIn("0 0 29 2 *", "")},
		"once, at Thu 1970-01-01 09:00 Asia/Tokyo": {{Kind: api.ScheduleOnce, RunAt: 1, Timezone: "Asia/Tokyo"}},
	} {
		for _, s := range spellings {
			if normal, err := Normalize(s); err != nil || Describe(normal) != want {
				t.Errorf("%+v is %+v (%v), want %s", s, normal, err, want)
			}
		}
	}
}

func TestWhatCouldNeverFireIsRefused(t *testing.T) {
	for cause, s := range map[string]api.Schedule{
		"none of its months has such a day": cronIn("0 0 30 2 *", ""),
		"empty field":                       cronIn(", * * * *", ""),
		"five fields":                       cronIn("0 0 9 * * *", ""),
		"expression is required":            cronIn("CRON_TZ=UTC", ""),
		"give its zone as timezone":         cronIn("TZ=UTC TZ=UTC", ""),
		"above maximum":                     cronIn("61 * * * *", ""),
		"kind interval":                     cronIn("@every 5m", ""),
		"but the expression names":          cronIn("TZ=UTC 0 9 * * *", "Asia/Tokyo"),
		`"Mars/Olympus" is unknown`:         weekly("09:00", "Mars/Olympus", 1),
		`"Local" is unknown`:                weekly("09:00", "Local", 1),
		"perhaps Europe/Berlin":             weekly("09:00", "berlin", 1),
		"timezone is required":              weekly("09:00", "", 1),
		"00:00 to 23:59":                    weekly("24:00", "UTC", 1),
		"at least one day":                  weekly("09:00", "UTC"),
		"not 8":                             weekly("09:00", "UTC", 8),
		"not 0":                             {Kind: api.ScheduleInterval, Unit: api.UnitHours},
		"every must be from 1 to":           {Kind: api.ScheduleInterval, Unit: api.UnitHours, Every: 1 << 52},
		"minutes or hours":                  {Kind: api.ScheduleInterval, Unit: "days", Every: 1},
		"before the year 10000":             {Kind: api.ScheduleOnce, RunAt: 1 << 52},
		"kind must be":                      {Kind: "daily"},
	} {
		if _, err := Normalize(s); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want %q", s, err, cause)
		}
	}
}
