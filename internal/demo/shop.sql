-- A small shop for outdoor gear. Its rows come from arithmetic, so every
-- machine gets the same ones.
BEGIN;

CREATE TABLE customers (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    country    TEXT NOT NULL,
    joined_on  DATE NOT NULL,
    newsletter BOOLEAN NOT NULL
);
CREATE TABLE products (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    category TEXT NOT NULL,
    price    DECIMAL(10,2) NOT NULL
);
CREATE TABLE orders (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    ordered_at  DATETIME NOT NULL,
    status      TEXT NOT NULL
);
CREATE TABLE order_lines (
    order_id   INTEGER NOT NULL REFERENCES orders,
    line       INTEGER NOT NULL,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity   INTEGER NOT NULL,
    unit_price DECIMAL(10,2) NOT NULL,
    PRIMARY KEY (order_id, line)
);

INSERT INTO products (name, category, price) VALUES
    ('Two-person tent', 'Camping', 189.00), ('Sleeping bag', 'Camping', 84.50), ('Gas stove', 'Camping', 32.95),
    ('Trail boots', 'Hiking', 119.99), ('Day pack', 'Hiking', 54.00), ('Walking poles', 'Hiking', 38.25),
    ('Harness', 'Climbing', 64.90), ('Rope, 60 m', 'Climbing', 149.00), ('Chalk bag', 'Climbing', 12.49),
    ('Paddle', 'Paddling', 72.00), ('Dry bag', 'Paddling', 17.75),
    ('Pannier', 'Cycling', 46.60), ('Front light', 'Cycling', 24.99);

WITH given (i, name) AS (VALUES
    (0, 'Ada'), (1, 'Björn'), (2, 'Chloé'), (3, 'Dev'), (4, 'Emeka'),
    (5, 'Farah'), (6, 'Gus'), (7, 'Hana'), (8, 'Inês'), (9, 'Jun')
), family (i, name) AS (VALUES
    (0, 'Berg'), (1, 'Costa'), (2, 'Ito'), (3, 'Müller'), (4, 'Novak'), (5, 'O''Brien'), (6, 'Okafor'), (7, 'Rao')
), countries (i, name) AS (VALUES
    (0, 'Germany'), (1, 'Ireland'), (2, 'Japan'), (3, 'Portugal'), (4, 'Sweden'), (5, 'Germany'), (6, 'Canada')
), people AS (
    SELECT 1 + 10 * family.i + given.i AS id, given.name || ' ' || family.name AS name FROM given, family
)
INSERT INTO customers
SELECT id, people.name, countries.name, date('2024-01-01', (id * 37 % 365) || ' days'), id % 3 = 0
FROM people JOIN countries ON countries.i = id % 7;

WITH RECURSIVE numbers (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM numbers WHERE id < 2000)
INSERT INTO orders
SELECT id, 1 + id * id * 31 % 1009 % 80, datetime('2025-01-01', (id * 262 + id * id % 200) || ' minutes'),
       CASE WHEN id % 17 = 0 THEN 'cancelled' WHEN id > 1970 THEN 'open' ELSE 'shipped' END
FROM numbers;

WITH lines (line) AS (VALUES (1), (2), (3), (4))
INSERT INTO order_lines
SELECT orders.id, line, products.id, 1 + orders.id * line % 7 % 3, price
FROM orders
JOIN lines ON line <= 1 + orders.id * 7 % 11 % 4
JOIN products ON products.id = 1 + (orders.id * orders.id % 997 + line * 5) % 13;

COMMIT;
