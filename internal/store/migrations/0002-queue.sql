-- A process that runs things. It lives until its lease ends, or in SQLite while it holds its lock.
CREATE TABLE workers (
    id          TEXT PRIMARY KEY,
    host        TEXT NOT NULL,
    serves      BOOLEAN NOT NULL,
    started     BIGINT NOT NULL,
    lease_until BIGINT NOT NULL
);

ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'job';
ALTER TABLE runs ADD COLUMN cause TEXT NOT NULL DEFAULT 'command';
ALTER TABLE runs ADD COLUMN launched_by TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN schedule TEXT;
ALTER TABLE runs ADD COLUMN tick BIGINT;
ALTER TABLE runs ADD COLUMN launch_key TEXT;
ALTER TABLE runs ADD COLUMN enqueued BIGINT;
ALTER TABLE runs ADD COLUMN not_before BIGINT NOT NULL DEFAULT 0;
-- Kept only until the run begins, whose state then has them without their secrets.
ALTER TABLE runs ADD COLUMN variables TEXT;
ALTER TABLE runs ADD COLUMN slot TEXT;
ALTER TABLE runs ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN worker TEXT;
ALTER TABLE runs ADD COLUMN cancelled_by TEXT;
ALTER TABLE runs ADD COLUMN attempt BIGINT NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN retries BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN report TEXT;
CREATE UNIQUE INDEX runs_by_tick ON runs (schedule, tick) WHERE tick IS NOT NULL;
CREATE INDEX runs_by_schedule ON runs (schedule, id) WHERE schedule IS NOT NULL;
CREATE UNIQUE INDEX runs_by_launch_key ON runs (launch_key) WHERE launch_key IS NOT NULL;
CREATE UNIQUE INDEX runs_in_slot ON runs (slot) WHERE status = 'running' AND slot IS NOT NULL;
CREATE INDEX runs_for_slot ON runs (slot) WHERE status = 'queued' AND slot IS NOT NULL;
CREATE INDEX runs_in_queue ON runs (kind, id) WHERE status = 'queued';
CREATE INDEX runs_by_finished ON runs (finished);

CREATE TABLE logs (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    run   BIGINT NOT NULL,
    at    BIGINT NOT NULL,
    level TEXT NOT NULL,
    text  TEXT NOT NULL
);
CREATE INDEX logs_by_run ON logs (run, id);

CREATE TABLE schedules (
    name      TEXT PRIMARY KEY,
    -- The timetable that last_tick belongs to.
    timetable TEXT NOT NULL,
    last_tick BIGINT NOT NULL,
    paused    BOOLEAN NOT NULL DEFAULT FALSE
);
