-- Workload A: bench.rows orders (2,000,000 by default) in 10 mixed columns. Every value is a pure function of the id.
CREATE TABLE orders (
    id          bigint        NOT NULL,
    customer_id integer       NOT NULL,
    amount      numeric(12,2) NOT NULL,
    status      text          NOT NULL,
    note        text,
    is_gift     boolean       NOT NULL,
    order_date  date          NOT NULL,
    updated_at  timestamptz   NOT NULL,
    token       uuid          NOT NULL,
    attrs       jsonb
);

-- Workload B inserts with the same generator. note is 100 bytes: 36 of prose and 64 of hex,
-- so that it compresses somewhat but not trivially. It is NULL in 1 row of 50.
CREATE FUNCTION make_orders(first_id bigint, last_id bigint) RETURNS SETOF orders
LANGUAGE sql STABLE AS $$
    SELECT i,
           (i * 48271 % 250000)::integer + 1,
           ((i * 69621 % 9999991) / 100.0)::numeric(12,2),
           (ARRAY['new', 'paid', 'packed', 'shipped', 'delivered', 'returned'])[i * 31 % 97 % 6 + 1],
           CASE WHEN i % 50 <> 0
                THEN 'Leave at the front desk, reference: ' || encode(sha256(int8send(i)), 'hex') END,
           i % 7 = 0,
           date '2023-01-01' + (i / 2000)::integer,
           timestamptz '2023-01-01 00:00:00+00' + i * interval '43.200017 seconds',
           md5(i::text)::uuid,
           jsonb_build_object('channel', (ARRAY['web', 'app', 'store'])[i % 3 + 1],
                              'items', i % 9 + 1,
                              'coupon', 'C' || i * 17 % 10000)
    FROM generate_series(first_id, last_id) AS i
$$;

INSERT INTO orders SELECT * FROM make_orders(1, current_setting('bench.rows')::bigint);
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM (FREEZE, ANALYZE) orders;
