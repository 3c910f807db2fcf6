-- Without this, each pass of River's scheduler scans every scheduled job.
CREATE INDEX river_job_due ON river_job (state, scheduled_at) WHERE state IN ('retryable', 'scheduled');
