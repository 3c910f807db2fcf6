// Package timings keeps recent timings of the server's stages, in bounded memory.
package timings

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// window is how many of a stage's latest samples its percentiles cover.
const window = 256

// Recorder collects timings. Stage names come from the code, never from a request.
type Recorder struct {
	// Since is when recording began.
	Since time.Time

	mu       sync.Mutex
	stages   map[string]*stage
	counters map[string]Counter
}

// Counter counts something that has no duration.
type Counter struct {
	Count  int64 `json:"count"`
	LastAt int64 `json:"lastAt"`
}

type stage struct {
	Summary
	recent [window]float64
}

// Summary describes one stage. Durations are in milliseconds.
type Summary struct {
	Count  int64   `json:"count"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Mean   float64 `json:"mean"`
	P50    float64 `json:"p50"`
	P95    float64 `json:"p95"`
	Last   float64 `json:"last"`
	LastAt int64   `json:"lastAt"`
}

// New returns an empty recorder.
func New() *Recorder {
	return &Recorder{Since: time.Now(), stages: map[string]*stage{}, counters: map[string]Counter{}}
}

// Observe records one pass through a stage.
func (r *Recorder) Observe(name string, elapsed time.Duration) {
	ms, now := elapsed.Seconds()*1000, time.Now().UnixMilli()
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stages[name]
	if s == nil {
		s = &stage{Summary: Summary{Min: ms}}
		r.stages[name] = s
	}
	s.recent[s.Count%window] = ms
	s.Count++
	s.Min, s.Max, s.Last, s.LastAt = min(s.Min, ms), max(s.Max, ms), ms, now
	s.Mean += (ms - s.Mean) / float64(s.Count)
}

// Count records one occurrence.
func (r *Recorder) Count(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counters[name] = Counter{r.counters[name].Count + 1, time.Now().UnixMilli()}
}

// Counters returns every counter, by name.
func (r *Recorder) Counters() map[string]Counter {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counters)
}

// Summaries describes every stage, by name.
func (r *Recorder) Summaries() map[string]Summary {
	r.mu.Lock()
	copies := make(map[string]stage, len(r.stages))
	for name, s := range r.stages {
		copies[name] = *s
	}
	r.mu.Unlock()

	summaries := make(map[string]Summary, len(copies))
	for name, s := range copies {
		samples := s.recent[:min(s.Count, window)]
		slices.Sort(samples)
		s.P50, s.P95 = samples[(len(samples)-1)/2], samples[len(samples)*95/100]
		summaries[name] = s.Summary
	}
	return summaries
}
