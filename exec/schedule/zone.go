package schedule

import (
	_ "embed"
	"fmt"
	"sort"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a slim image has no zone files
)

// zoneNames are the files of Go's lib/time/zoneinfo.zip, which package time cannot list.
//
//go:embed zones.txt
var zoneNames string

// zones holds each zone that has been loaded, by its name in zoneNames.
var zones sync.Map

// findZone takes an IANA name in any letter case, with spaces for underscores or not.
func findZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	wanted := strings.ReplaceAll(name, " ", "_")
	suggestion := "such as Europe/Berlin or UTC"
	for known := range strings.SplitSeq(strings.TrimSpace(zoneNames), "\n") {
		if strings.EqualFold(known, wanted) {
			zone, err := time.LoadLocation(known)
			if err == nil {
				zones.Store(known, zone)
			}
			return zone, err
		}
		if strings.EqualFold(city(known), city(wanted)) {
			suggestion = "perhaps " + known
		}
	}
	return nil, fmt.Errorf("timezone %q is unknown; use an IANA name, %s", name, suggestion)
}

func city(zone string) string { return zone[strings.LastIndex(zone, "/")+1:] }

// widestOffset is beyond every zone's, so a wall time's instant lies within it of that time in UTC.
const widestOffset = 16 * 60 * 60

func offsetAt(zone *time.Location, unix int64) int64 {
	_, offset := time.Unix(unix, 0).In(zone).Zone()
	return int64(offset)
}

// offsetsAround returns the zone's offsets before and after any change of its clocks near a wall time.
func offsetsAround(zone *time.Location, wall int64) (before, after int64) {
	return offsetAt(zone, wall-widestOffset), offsetAt(zone, wall+widestOffset)
}

// firstInstant is the one rule for clock changes: it returns the first second at which the
// zone's clocks show wall or later. wall is in seconds too, as if the zone were UTC.
func firstInstant(zone *time.Location, wall int64) int64 {
	before, after := offsetsAround(zone, wall)
	for _, offset := range []int64{before, after} {
		if offsetAt(zone, wall-offset) == offset {
			return wall - offset
		}
	}
	// The clocks jumped over it, at some second between those two.
	earliest := wall - after
	return earliest + int64(sort.Search(int(after-before), func(i int) bool { return offsetAt(zone, earliest+int64(i)) == after }))
}
