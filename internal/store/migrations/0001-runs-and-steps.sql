-- Times are microseconds since 1970, in UTC.
CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    job          TEXT NOT NULL,
    job_name     TEXT NOT NULL,
    environment  TEXT NOT NULL,
    status       TEXT NOT NULL,
    message      TEXT NOT NULL DEFAULT '',
    started      BIGINT NOT NULL,
    finished     BIGINT,
    row_count    BIGINT NOT NULL DEFAULT 0,
    git_commit   TEXT NOT NULL,
    git_dirty    BOOLEAN NOT NULL,
    resumed_from BIGINT,
    -- How long the slowest step took, set when the run ends. It stands in for
    -- an index on the steps, which every step would pay for.
    slowest_step BIGINT,
    state        BLOB
);
CREATE INDEX runs_by_job_name ON runs (job_name, id);
CREATE INDEX runs_by_status ON runs (status, id);
CREATE UNIQUE INDEX runs_by_resumed ON runs (resumed_from) WHERE resumed_from IS NOT NULL;

CREATE TABLE steps (
    run       BIGINT NOT NULL,
    number    BIGINT NOT NULL,
    parent    BIGINT NOT NULL,
    status    TEXT NOT NULL,
    started   BIGINT,
    finished  BIGINT,
    row_count BIGINT NOT NULL,
    reused    BOOLEAN NOT NULL,
    job       TEXT NOT NULL,
    component TEXT NOT NULL,
    type      TEXT NOT NULL,
    pass      TEXT NOT NULL,
    message   TEXT NOT NULL,
    sql_text  TEXT NOT NULL,
    state     BLOB,
    PRIMARY KEY (run, number)
);
