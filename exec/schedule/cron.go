package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// beforeLeapDay is where a search finds any date that exists, within the library's five years.
var beforeLeapDay = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// tidyCron returns an expression as the library reads it, and the zone of its CRON_TZ= prefix.
func tidyCron(expression string) (tidy, zone string) {
	fields := strings.Fields(expression)
	if len(fields) > 0 {
		if key, name, ok := strings.Cut(fields[0], "="); ok && (strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ")) {
			zone, fields = name, fields[1:]
		}
	}
	if len(fields) == 5 {
		fields[4] = withoutDaySeven(strings.ToLower(fields[4]))
	}
	tidy = strings.ToLower(strings.Join(fields, " "))
	for i := range 12 {
		for _, name := range []string{time.Month(i + 1).String(), time.Weekday(i % 7).String()} {
			name = strings.ToLower(name)
			tidy = strings.ReplaceAll(tidy, name, name[:3])
		}
	}
	return tidy, zone
}

// withoutDaySeven rewrites Sunday at the end of the week, which crontab takes and the library does not.
func withoutDaySeven(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		first, last, isRange := strings.Cut(part, "-")
		switch {
		case part == "7":
			parts[i] = "0"
		case isRange && slices.Contains([]string{"7", "sun", "sunday"}, last):
			parts[i] = first + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

func parseCron(expression string) (cron.Schedule, error) {
	switch fields := strings.Fields(expression); {
	case len(fields) == 0:
		return nil, errors.New("expression is required, such as \"0 9 * * 1-5\"")
	case fields[0] == "@every":
		return nil, errors.New("expression cannot be @every; use a schedule of the kind interval")
	case strings.Contains(expression, "="): // the library panics on a zone without fields
		return nil, fmt.Errorf("expression %q cannot be read; give its zone as timezone", expression)
	case len(fields) != 5 && fields[0][0] != '@':
		return nil, errors.New("expression needs five fields (minute, hour, day of month, month, day of week), not " + strconv.Itoa(len(fields)))
	}
	parsed, err := cron.ParseStandard(expression)
	if err != nil {
		return nil, fmt.Errorf("expression %q cannot be read: %w", expression, err)
	}
	if spec, ok := parsed.(*cron.SpecSchedule); ok && (spec.Minute == 0 || spec.Hour == 0 || spec.Dom == 0 || spec.Month == 0 || spec.Dow == 0) {
		return nil, fmt.Errorf("expression %q has an empty field, so it would never fire", expression)
	}
	return parsed, nil
}

func coversEveryHour(times cron.Schedule) bool {
	const everyHour = 1<<24 - 1
	spec, ok := times.(*cron.SpecSchedule)
	return ok && spec.Hour&everyHour == everyHour
}

func checkCron(expression string) error {
	parsed, err := parseCron(expression)
	if err == nil && parsed.Next(beforeLeapDay).IsZero() {
		return fmt.Errorf("expression %q would never fire, because none of its months has such a day", expression)
	}
	return err
}
