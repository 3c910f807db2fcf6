package moment

import (
	"strings"
	"testing"
	"time"
)

// momentNow is 14:00 UTC.
var momentNow = time.Date(2026, 3, 10, 16, 0, 0, 0, time.FixedZone("", 2*60*60))

func TestParse(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-01T12:30:00Z": {
			"2026-03-01T12:30:00Z", "2026-03-01t12:30z", "2026-03-01 12:30 UTC", "2026-03-01T14:30:00+02:00", "2026-03-01 07:30 -0500",
			"2026-03-01 13:30+01", "2026-03-01 18:00+05:30", " 2026-03-01   14:30\n", "2026/3/1 2:30 pm", "2026-03-01 12:30pm utc",
			"Sun Mar  1 12:30:00 UTC 2026", "Sun, 01 Mar 2026 12:30:00 GMT", "1772368200", "@1772368200", "1772368200000",
		},
		"2026-03-01T12:30:00.25Z": {"2026-03-01T12:30:00.250Z", "1772368200250"},
		"2026-02-28T22:00:00Z":    {"2026-03-01"},
		"2026-03-10T12:30:00Z":    {"14:30", "today 14:30", "12:30Z", "90m", "-1h30m", "1.5 hours ago", "1 hour 30 mins ago", "5400s"},
		"2026-03-10T13:00:00Z":    {"an hour ago", "1hr", "3pm"},
		"2026-03-09T15:00:00Z":    {"17:00", "Yesterday at 17:00", "yesterday 5 PM", "23h"},
		"2026-03-03T14:00:00Z":    {"7d", "a week ago"},
	} {
		for _, text := range spellings {
			got, err := Parse(text, momentNow)
			if err != nil || got.UTC().Format(time.RFC3339Nano) != want {
				t.Errorf("%q is %v, %v; want %s", text, got.UTC(), err, want)
			}
		}
	}
}

func TestParseDoesNotGuess(t *testing.T) {
	for want, spellings := range map[string][]string{
		"write it like": {
			"", "ago", "10", "03/04/2026", "2026-03-01 14:30 CST", "2026-02-30", "25:00", "2 months ago", "5ms", "in 5m",
			"20260301", "0001-01-01T00:00:00Z", "999999 weeks ago", "14:30+99", "Sun Mar 1 12:30:00 PST 2026",
		},
		"in the future": {"2026-03-10 16:01", "today 17:00", "2026-03-10T15:00:00Z"},
	} {
		for _, text := range spellings {
			if got, err := Parse(text, momentNow); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q is %v, %v; want an error with %q", text, got, err, want)
			}
		}
	}
}
