-- Inserts, indexes, joins, sorts and updates. One statement a line. The benchmark puts a number for one word.
CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, price REAL, kind INT);
WITH RECURSIVE n(i, r) AS (SELECT 1, 42 UNION ALL SELECT i + 1, (r * 1103515245 + 12345) % 2147483648 FROM n WHERE i < 600 * SCALE) INSERT INTO item SELECT i, printf('%c-%05d', char(97 + r % 26), r % 99991), r % 100000 / 7.0, r / 65536 % 97 FROM n;
CREATE INDEX by_name ON item(name);
SELECT count(DISTINCT substr(name, 1, 4)), round(sum(price), 3) FROM item GROUP BY kind ORDER BY 2 LIMIT 3;
SELECT count(*), total(b.price) FROM item a JOIN item b ON b.id = a.id * 7 % 1000 + a.kind WHERE b.name LIKE '%1%';
SELECT count(*) FROM item a JOIN item b USING (name);
UPDATE item SET price = price * 1.5, name = name || kind WHERE id % 3 = 0;
DELETE FROM item WHERE kind < 20;
SELECT name FROM item ORDER BY price DESC LIMIT 3;
