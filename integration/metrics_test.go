package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// scrapeMetrics returns the product's samples, keyed as Prometheus prints them.
func scrapeMetrics(t testing.TB, server *harness.Server) map[string]float64 {
	t.Helper()
	response, err := server.HTTP().Get("http://127.0.0.1/metrics")
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	families, err := new(expfmt.TextParser).TextToMetricFamilies(response.Body)
	check(t, err)
	values := map[string]float64{}
	for name, family := range families {
		if strings.HasPrefix(name, "seed_agents_") {
			samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
			check(t, err)
			for _, sample := range samples {
				values[sample.Metric.String()] = float64(sample.Value)
			}
		}
	}
	return values
}

func TestMetricsFollowTheServer(t *testing.T) {
	t.Parallel()
	b, reached := s3Backup(t), make(chan struct{})
	server := b.machine(t)
	check(t, server.Start())
	c := newChat(t, server, startModel(t, func(r *fakemodel.Request) fakemodel.Response {
		switch r.LastUserText() {
		case "fail":
			return fakemodel.Failure(400, "no")
		case "hang":
			close(reached)
			return fakemodel.Response{Hang: true}
		}
		return echo(r)
	}))
	c.say("one")
	c.say("two")
	receive(t, begin(c.user, c.message("fail")))
	begin(c.user, c.message("hang"))
	receive(t, reached)
	awaitUploaded(t, server)
	pollUntil(t, "three jobs are timed", func() bool {
		return scrapeMetrics(t, server)[`seed_agents_job_work_seconds_count{kind="model_turn"}`] == 3
	})

	got := scrapeMetrics(t, server)
	health, _ := probeHealth(t, server)
	now := float64(time.Now().UnixMilli()+1) / 1000
	for name, bounds := range map[string][2]float64{
		`health{status="ok"}`:                                 {1, 1},
		`health{status="degraded"}`:                           {0, 0},
		`runs_total{outcome="succeeded"}`:                     {2, 2},
		`runs_total{outcome="failed"}`:                        {1, 1},
		`runs_total{outcome="canceled"}`:                      {0, 0},
		`queue_jobs{queue="model", state="running"}`:          {1, 1},
		`queue_jobs{queue="tool", state="available"}`:         {0, 0},
		`job_wait_seconds_count{kind="model_turn"}`:           {4, 4},
		`job_work_seconds{kind="model_turn", quantile="0.5"}`: {1e-6, health.Uptime},
		`database_bytes`:                                      {4096, float64(health.Storage.DatabaseBytes)},
		`wal_bytes`:                                           {4096, float64(health.Storage.WALBytes)},
		`replica_state{state="replicating"}`:                  {1, 1},
		`replica_lag_seconds`:                                 {0, health.Uptime},
		`replica_last_sync_timestamp_seconds`:                 {now - health.Uptime - 1, now},
		`replica_lease_held`:                                  {1, 1},
		`replica_lease_expiry_timestamp_seconds`:              {now, now + 30},
		`replica_requests_total{kind="PUT"}`:                  {5, float64(b.s3.Requests()["PUT"])},
		`replicator_restarts_total`:                           {0, 0},
	} {
		if value, ok := got["seed_agents_"+name]; !ok || value < bounds[0] || value > bounds[1] {
			t.Errorf("%s is %v (present: %v), want from %v to %v", name, value, ok, bounds[0], bounds[1])
		}
	}
	if text := fmt.Sprint(got); t.Failed() || strings.Contains(text, c.id) || strings.Contains(text, b.s3.Endpoint) {
		t.Errorf("the metrics are %s", text)
	}

	b.s3.SetDown(true)
	begin(c.user, &api.CreateSession{AgentID: c.agentID})
	pollUntil(t, "the outage shows", func() bool {
		got := scrapeMetrics(t, server)
		return got[`seed_agents_replica_state{state="degraded"}`] == 1 && got["seed_agents_replica_lag_seconds"] > 0
	})

	response, err := server.HTTP().Get("http://127.0.0.1/metrics")
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	if problems, err := promlint.New(response.Body).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v, %v", problems, err)
	}
}
