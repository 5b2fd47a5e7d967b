-- A user has either a password's hash, or an OIDC issuer and subject.
CREATE TABLE users (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    role     TEXT NOT NULL,
    password TEXT NOT NULL DEFAULT '',
    issuer   TEXT NOT NULL DEFAULT '',
    subject  TEXT NOT NULL DEFAULT '',
    email    TEXT NOT NULL DEFAULT '',
    created  BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_by_subject ON users (issuer, subject) WHERE issuer <> '';

-- Sessions, API tokens and sign-in links, each by the SHA-256 of its text.
CREATE TABLE credentials (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    kind      TEXT NOT NULL,
    digest    TEXT NOT NULL UNIQUE,
    owner     BIGINT NOT NULL,
    name      TEXT NOT NULL,
    -- The most that it may do; its owner's role may be lower.
    role      TEXT NOT NULL,
    created   BIGINT NOT NULL,
    expires   BIGINT,
    last_used BIGINT
);
CREATE INDEX credentials_by_owner ON credentials (owner);

CREATE TABLE audit (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        BIGINT NOT NULL,
    user_name TEXT NOT NULL,
    via       TEXT NOT NULL,
    address   TEXT NOT NULL,
    action    TEXT NOT NULL,
    target    TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    detail    TEXT NOT NULL
);
CREATE INDEX audit_by_user ON audit (user_name, id);
