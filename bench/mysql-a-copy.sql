-- Workload A for MySQL, with the values of a-copy.sql. @rows is their number.
CREATE TABLE orders (
    id          bigint        NOT NULL PRIMARY KEY,
    customer_id integer       NOT NULL,
    amount      decimal(12,2) NOT NULL,
    status      varchar(20)   NOT NULL,
    note        varchar(200),
    is_gift     boolean       NOT NULL,
    order_date  date          NOT NULL,
    updated_at  datetime(6)   NOT NULL,
    token       char(36)      NOT NULL,
    attrs       json
);

CREATE DATABASE helpers;
CREATE TABLE helpers.numbers (n bigint PRIMARY KEY)
    WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s;

CREATE PROCEDURE add_orders(first_id bigint, how_many integer)
    INSERT INTO orders
    SELECT i,
           i * 48271 % 250000 + 1,
           i * 69621 % 9999991 / 100,
           elt(i * 31 % 97 % 6 + 1, 'new', 'paid', 'packed', 'shipped', 'delivered', 'returned'),
           IF(i % 50 <> 0, concat('Leave at the front desk, reference: ', sha2(i, 256)), NULL),
           i % 7 = 0,
           DATE '2023-01-01' + INTERVAL i DIV 2000 DAY,
           TIMESTAMP '2023-01-01 00:00:00' + INTERVAL i * 43200017 MICROSECOND,
           bin_to_uuid(unhex(md5(i))),
           json_object('channel', elt(i % 3 + 1, 'web', 'app', 'store'), 'items', i % 9 + 1, 'coupon', concat('C', i * 17 % 10000))
    FROM (SELECT first_id + n AS i FROM helpers.numbers WHERE n < how_many) AS ids;

CREATE PROCEDURE fill()
BEGIN
    DECLARE done bigint DEFAULT 0;
    WHILE done < @rows DO
        CALL add_orders(done + 1, 1000);
        SET done = done + 1000;
    END WHILE;
END;

SET sql_log_bin = 0;
CALL fill();
ANALYZE TABLE orders;
