-- The source, for MySQL or MariaDB. The jobs need only the right to read it.
CREATE DATABASE shop;

CREATE TABLE shop.customers (
  id INT AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(100) NOT NULL,
  email VARCHAR(200),
  is_deleted BOOLEAN NOT NULL DEFAULT FALSE,
  updated_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  INDEX (updated_at)
);
INSERT INTO shop.customers (name, email, updated_at) VALUES
  ('Ada Okafor', 'ada@example.com', '2026-01-05 09:00:00'),
  ('Liam O''Shea', NULL, '2026-01-05 09:30:00'),
  ('Mei Tanaka', 'mei@example.com', '2026-01-05 10:00:00');

-- Nothing in this table says when a row changed.
CREATE TABLE shop.products (
  id INT PRIMARY KEY,
  name VARCHAR(100) NOT NULL,
  note VARCHAR(200),
  price DECIMAL(8,2) NOT NULL
);
INSERT INTO shop.products VALUES (1, 'Kettle', NULL, 24.90), (2, 'Teapot', 'blue', 18.00), (3, 'Mug', '', 6.50);

CREATE USER reader IDENTIFIED BY 'lab-only';
GRANT SELECT ON shop.* TO reader;
