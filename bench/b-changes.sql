-- Workload B: half as many changes as workload A has rows, in transactions of
-- 40 updates, 10 deletes and 50 inserts. It leaves 1.2 times the rows.
-- n * 7919 % size is a permutation, so updates and deletes are scattered over the table
-- and no row is touched twice: a loader gains nothing from collapsing changes by key.
SET synchronous_commit = off;

DO $$
DECLARE
    size bigint := current_setting('bench.rows');
    ids bigint[];
BEGIN
    FOR tx IN 0..size / 200 - 1 LOOP
        ids := ARRAY(SELECT n::bigint * 7919 % size + 1 FROM generate_series(tx * 50, tx * 50 + 49) AS n);
        UPDATE orders
           SET status = 'amended', amount = amount + 1.25, updated_at = updated_at + interval '36 hours'
         WHERE id = ANY (ids[1:40]);
        DELETE FROM orders WHERE id = ANY (ids[41:50]);
        INSERT INTO orders SELECT * FROM make_orders(size + 1 + tx * 50, size + 50 + tx * 50);
        COMMIT;
    END LOOP;
END
$$;
