-- A revoked agent's row stays, so that the agent is told so whenever it next calls.
CREATE TABLE agents (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT NOT NULL,
    digest    TEXT NOT NULL UNIQUE,
    created   BIGINT NOT NULL,
    revoked   BIGINT,
    last_seen BIGINT,
    connected BOOLEAN NOT NULL DEFAULT FALSE,
    host      TEXT NOT NULL DEFAULT '',
    version   TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX agents_by_name ON agents (name) WHERE revoked IS NULL;
