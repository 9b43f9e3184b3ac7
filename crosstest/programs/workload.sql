-- A small shop: bulk loads, indexes, joins, sorts, windows, text, JSON, triggers and rollback.
PRAGMA foreign_keys = ON;
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, profile TEXT);
CREATE TABLE products(sku TEXT PRIMARY KEY, price REAL CHECK (price > 0), stock INT) WITHOUT ROWID;
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT REFERENCES customers ON DELETE CASCADE,
                    sku TEXT REFERENCES products, quantity INT, day TEXT, note BLOB);
CREATE TABLE audit(sku TEXT, change REAL);
CREATE TRIGGER repriced AFTER UPDATE OF price ON products
  BEGIN INSERT INTO audit VALUES (new.sku, new.price - old.price); END;
CREATE VIEW sales AS
  SELECT o.id, c.id AS customer, c.name, c.city, o.day, o.sku, o.quantity * p.price AS amount
  FROM orders o JOIN customers c ON c.id = o.customer JOIN products p USING (sku);

BEGIN;
CREATE TEMP TABLE dice AS
  WITH RECURSIVE rolls(n, r) AS (
    SELECT 1, 12345 UNION ALL
    SELECT n + 1, r * 48271 % 2147483647 FROM rolls WHERE n < 400 * scale())
  SELECT * FROM rolls;
INSERT INTO customers
  SELECT n, printf('%c%s %x', char(65 + r % 26), substr('anelisorumatekivo', 1 + r % 11, 5), r % 4099),
         CASE WHEN r % 17 THEN 'city' || (r % 23) END,
         json_object('age', 18 + r % 60, 'tags', json_array(r % 5, r % 7, 't' || (r % 3)))
  FROM dice WHERE n <= 40 * scale();
INSERT INTO products
  SELECT printf('P%05d', n), 0.25 + r % 20000 / 100.0, r % 500 FROM dice WHERE n <= 10 * scale();
INSERT INTO orders
  SELECT n, 1 + r % (40 * scale()), printf('P%05d', 1 + r / 7 % (10 * scale())), 1 + r % 9,
         date('2020-01-01', '+' || (r % 1461) || ' days'), CAST(hex(r) AS BLOB)
  FROM dice;
COMMIT;
CREATE INDEX orders_by_customer ON orders(customer, day);
CREATE INDEX orders_by_sku ON orders(sku);
CREATE INDEX customers_by_name ON customers(name COLLATE NOCASE);
ANALYZE;

SELECT 'cities', city, count(*), round(sum(amount), 2), round(avg(amount), 4), max(day)
  FROM sales GROUP BY city ORDER BY 4 DESC, city LIMIT 4;
SELECT 'months', strftime('%Y-%m', day) AS month, count(DISTINCT customer), total(quantity)
  FROM orders GROUP BY month HAVING count(*) > 1 ORDER BY 3 DESC, month LIMIT 3;
SELECT 'windows', sum(place), round(max(running), 2), sum(previous IS NULL) FROM (
  SELECT rank() OVER (PARTITION BY city ORDER BY amount DESC) AS place,
         sum(amount) OVER (ORDER BY id ROWS 9 PRECEDING) AS running,
         lag(day) OVER (PARTITION BY customer ORDER BY id) AS previous
  FROM sales WHERE id % 4 = 0);
SELECT 'subqueries', count(*), sum((SELECT max(quantity) FROM orders WHERE customer = c.id))
  FROM customers c
  WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id AND day > '2023-11-01');
SELECT 'pairs', count(*), sum(a.quantity * b.quantity)
  FROM orders a JOIN orders b ON a.customer = b.customer AND a.day < b.day WHERE a.id % 2;
SELECT 'text', count(*), sum(length(replace(upper(name), 'A', 'xyz'))), sum(instr(note, x'3335'))
  FROM orders LEFT JOIN customers c ON c.id = customer
  WHERE name LIKE '%e%i%' OR sku GLOB 'P*[1-3]7';
SELECT 'json', tag.value, count(*), round(avg(profile ->> '$.age'), 3)
  FROM customers, json_each(profile, '$.tags') tag GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT 3;
SELECT 'sets', count(*) FROM (
  SELECT customer FROM orders WHERE quantity > 7
  INTERSECT SELECT id FROM customers WHERE city IN ('city1', 'city5', 'city9', 'city12')
  UNION SELECT stock FROM products EXCEPT SELECT n FROM dice WHERE r % 5 = 0);
SELECT 'numbers', 1e308 * 10, -7 / 2, 7 % -3, 1 << 62, 9223372036854775807 + 1, 0.1 + 0.2,
       CAST('12.5e2x' AS REAL), CAST(-1e30 AS INT), printf('%.12g %,d', 1 / 3.0, 1234567890123),
       julianday('2024-02-29 12:34:56'), unicode('é'), quote(x'00ff');

UPDATE products SET price = round(price * 1.07, 2) WHERE stock % 3 = 0;
INSERT INTO products SELECT sku, 1, quantity FROM orders WHERE id % 3 = 0
  ON CONFLICT (sku) DO UPDATE SET stock = stock + excluded.stock;
SAVEPOINT purge;
DELETE FROM customers WHERE id % 3 = 0;
UPDATE orders SET note = zeroblob(quantity * 700) WHERE id % 50 = 0;
SELECT 'purged', count(*), sum(length(note)) FROM orders;
ROLLBACK TO purge;
RELEASE purge;
ALTER TABLE audit RENAME COLUMN change TO delta;
VACUUM;
SELECT 'restored', count(*), (SELECT round(sum(delta), 2) FROM audit),
       (SELECT sum(stock) FROM products) FROM orders;
PRAGMA integrity_check;
