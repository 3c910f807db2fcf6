package config

import "time"

// Feed says how the site's activity feed is polled.
type Feed struct {
	Interval           time.Duration
	PageSize, MaxPages int
}

func feedGroup(f *Feed) group {
	return group{"Activity feed", []setting{
		{name: "activity-poll-interval-ms", hint: "N", fallback: "5000", set: duration(&f.Interval, time.Millisecond, 1, 86_400_000),
			help: "time between polls of the site's feed, while a trigger or a script listens"},
		{name: "activity-page-size", hint: "N", fallback: "50", set: number(&f.PageSize, 1, 1000),
			help: "events to ask for in one request"},
		{name: "activity-max-pages", hint: "N", fallback: "5", set: number(&f.MaxPages, 1, 1000),
			help: "requests in one poll; a longer burst takes several polls"},
	}}
}
