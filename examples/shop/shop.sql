-- The source of fixture/shop.db. Every name and figure is invented. To rebuild it:
--   rm fixture/shop.db && sqlite3 fixture/shop.db < shop.sql
-- The jobs that write spell out the rows that must survive, so change those too.
PRAGMA page_size = 1024;

CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, phone TEXT, email TEXT, town TEXT, points INTEGER DEFAULT 0);
INSERT INTO customers VALUES
  (1, 'Marta Quillfeld', '555-0142', 'mq.rides@example.com', 'Oxmere', 340),
  (2, 'Dev Harrowick', '555-0178', 'devh71@example.org', 'Tarnby Cross', 1265),
  (3, 'Ines Pellworth', '555-0113', 'pellworth.i@example.net', 'Oxmere', 85),
  (4, 'Tomas Brindlecott', '555-0196', 'brindle@example.com', 'Skelwick', 512),
  (5, 'Yuki Ashgarth', '555-0127', 'yuki.a9@example.org', 'Fenhollow', 738),
  (6, 'Owen Harrowick', '555-0164', 'owen.h@example.net', 'Dunmarrow', 20),
  (7, 'Farah Lindqvale', '555-0151', 'flindq@example.com', 'Skelwick', 196),
  (8, 'Colm Vantry', '555-0189', 'cvantry@example.org', 'Wrayford', 0);

CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, contact TEXT, phone TEXT, account_no TEXT, lead_days INTEGER);
INSERT INTO suppliers VALUES
  (1, 'Norvane Parts', 'Hilde Strake', '555-0105', 'NV-48213', 6),
  (2, 'Kestwick Tyres', 'Bram Oakhollow', '555-0131', 'KT-7759', 11),
  (3, 'Lumora Lighting', 'Sunil Tarvin', '555-0172', 'LL-30486', 17),
  (4, 'Padgrove Gear', 'Odile Fennimark', '555-0158', 'PG-9124', 23);

CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price REAL, stock INTEGER, shelf TEXT, supplier_id INTEGER REFERENCES suppliers);
INSERT INTO products VALUES
  (1, 'Road inner tube', 6.45, 143, 'A12', 2),
  (2, 'Gravel tyre', 41.75, 26, 'A31', 2),
  (3, 'Brake pads', 13.85, 67, 'B14', 1),
  (4, 'Chain', 27.35, 38, 'B22', 1),
  (5, 'Front light', 33.65, 19, 'C17', 3),
  (6, 'Rear light', 18.15, 44, 'C18', 3),
  (7, 'Helmet', 58.25, 14, 'D43', 4),
  (8, 'Pannier', 72.85, 0, 'D26', 4),
  (9, 'Floor pump', 36.55, 9, 'E35', 1),
  (10, 'Bell', 8.35, 52, 'E11', 4);

CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, product_id INTEGER REFERENCES products, quantity INTEGER, total REAL, order_date TEXT, status TEXT, tracking TEXT);
INSERT INTO orders VALUES
  (1041, 2, 2, 2, 83.50, '2026-02-17', 'shipped', 'ZX48817'),
  (1042, 1, 7, 1, 58.25, '2026-02-26', 'shipped', 'ZX50362'),
  (1043, 5, 1, 6, 38.70, '2026-03-04', 'shipped', 'ZX51940'),
  (1044, 2, 5, 3, 100.95, '2026-03-13', 'shipped', 'ZX53278'),
  (1045, 4, 9, 1, 36.55, '2026-03-19', 'refunded', NULL),
  (1046, 7, 8, 2, 145.70, '2026-03-24', 'pending', NULL),
  (1047, 3, 3, 4, 55.40, '2026-04-02', 'pending', NULL),
  (1048, 6, 10, 1, 8.35, '2026-04-06', 'pending', NULL);

CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT NOT NULL, role TEXT, hourly_rate REAL, start_date TEXT);
INSERT INTO staff VALUES
  (1, 'Greta Mossvale', 'manager', 24.65, '2017-09-18'),
  (2, 'Jonah Teasgill', 'mechanic', 19.35, '2021-05-24'),
  (3, 'Priya Cawdrey', 'mechanic', 20.85, '2019-11-14'),
  (4, 'Lev Ondercott', 'bookkeeper', 22.15, '2023-08-21');

CREATE TABLE repairs (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, bike TEXT, problem TEXT, quote REAL, due_date TEXT, status TEXT, staff_id INTEGER REFERENCES staff);
INSERT INTO repairs VALUES
  (301, 1, 'green tourer', 'cracked rim', 87.50, '2026-04-14', 'in progress', 2),
  (302, 4, 'red tandem', 'seized freewheel', 64.25, '2026-04-17', 'in progress', 3),
  (303, 5, 'folding bike', 'loose hinge', 29.75, '2026-04-08', 'done', 2),
  (304, 7, 'cargo bike', 'motor cuts out', 212.40, '2026-04-23', 'waiting for parts', 3),
  (305, 3, 'blue racer', 'bent derailleur', 46.80, '2026-04-16', 'in progress', 2),
  (306, 6, 'unicycle', 'snapped crank', 38.15, '2026-04-21', 'booked', 3);
