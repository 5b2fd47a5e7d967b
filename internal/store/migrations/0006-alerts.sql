-- Whether a failed run has queued its next attempt, and whether the monitor has seen it end.
ALTER TABLE runs ADD COLUMN retried BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN noted BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX runs_to_note ON runs (noted, finished, id) WHERE noted = FALSE;

-- Ended runs, counted apart so that removing old ones lowers no counter.
CREATE TABLE run_counts (
    kind   TEXT NOT NULL,
    status TEXT NOT NULL,
    total  BIGINT NOT NULL,
    PRIMARY KEY (kind, status)
);

-- One row: the worker that judges alerts, and a version that each change of them raises.
CREATE TABLE watcher (
    id      BIGINT PRIMARY KEY,
    worker  TEXT NOT NULL,
    version BIGINT NOT NULL
);

CREATE TABLE schedule_health (
    name         TEXT PRIMARY KEY,
    -- The timetable has been in force and not paused since then. It is blank while none is.
    timetable    TEXT NOT NULL,
    since        BIGINT,
    last_success BIGINT,
    took         BIGINT NOT NULL
);

CREATE TABLE alerts (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    schedule    TEXT NOT NULL,
    environment TEXT NOT NULL,
    file        TEXT NOT NULL,
    table_name  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    run         BIGINT NOT NULL,
    message     TEXT NOT NULL,
    started     BIGINT NOT NULL,
    updated     BIGINT NOT NULL,
    cleared     BIGINT,
    resolution  TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX alerts_open ON alerts (kind, subject) WHERE cleared IS NULL;

-- What each channel has still to be told: an alert as JSON, as it was when it started or cleared.
CREATE TABLE alert_outbox (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    created BIGINT NOT NULL,
    alert   TEXT NOT NULL
);
CREATE INDEX alert_outbox_by_channel ON alert_outbox (channel, id);

CREATE TABLE alert_channels (
    name     TEXT PRIMARY KEY,
    -- When a server may next send. Moving it on claims the channel.
    due      BIGINT NOT NULL DEFAULT 0,
    -- How many attempts in a row have failed, and how many messages in a row have had to wait.
    failures BIGINT NOT NULL DEFAULT 0,
    streak   BIGINT NOT NULL DEFAULT 0,
    error    TEXT NOT NULL DEFAULT ''
);

CREATE TABLE sync_samples (
    environment TEXT NOT NULL,
    file        TEXT NOT NULL,
    -- When a server last began a sample, and whether that is still to be stored.
    asked       BIGINT NOT NULL,
    busy        BOOLEAN NOT NULL,
    -- A run has ended since.
    wanted      BOOLEAN NOT NULL,
    sample      TEXT NOT NULL DEFAULT '{}',
    tables      TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (environment, file)
);

CREATE TABLE sync_series (
    environment TEXT NOT NULL,
    file        TEXT NOT NULL,
    step        TEXT NOT NULL,
    at          BIGINT NOT NULL,
    lag_seconds DOUBLE PRECISION,
    retained    BIGINT,
    emitted     BIGINT NOT NULL,
    committed   BIGINT NOT NULL,
    rejected    BIGINT NOT NULL,
    PRIMARY KEY (environment, file, step, at)
);
