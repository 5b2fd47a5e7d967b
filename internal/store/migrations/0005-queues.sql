-- The outbox of cloud queues: a row for each message, whose run has the same launch_key.
CREATE TABLE queue_replies (
    launch_key TEXT PRIMARY KEY,
    queue      TEXT NOT NULL,
    message_id TEXT NOT NULL,
    -- The start of the message, until the reply is sent.
    body       TEXT NOT NULL,
    -- When a server may next try to send the reply, and NULL once one has.
    due        BIGINT
);
CREATE INDEX queue_replies_due ON queue_replies (queue, due) WHERE due IS NOT NULL;
