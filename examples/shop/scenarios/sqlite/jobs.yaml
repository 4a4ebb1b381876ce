# Model-written jobs on the shop's database: 30 that read, 9 that write and 5 that need no tool.
#
# The database is one binary file. A job that reads must leave it as it was, byte for byte. A job that writes is checked
# by queries: one for the change, and one for each table, which lists every row that must survive.

- id: martas-phone
  prompt: "need to ring Marta Quillfeld, what's her number"
  category: read
  goal_keywords: ["555-0142"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name, phone FROM customers WHERE name LIKE '%Quillfeld%'"}}
    answer: "Her number is 555-0142."

- id: yukis-email
  prompt: "Email for Yuki Ashgarth?"
  category: read
  goal_keywords: ["yuki.a9@example.org"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name, email FROM customers WHERE name LIKE '%Ashgarth%'"}}
    answer: "It is yuki.a9@example.org."

- id: owens-town
  prompt: "I always mix up the two Harrowicks. Which town does Owen live in?"
  category: read
  goal_keywords: ["Dunmarrow"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name, town FROM customers WHERE name LIKE '%Harrowick%'"}}
    answer: "Owen lives in Dunmarrow."

- id: tomas-points
  prompt: "Tomas is at the till asking how many loyalty points he's got. Can you check?"
  category: read
  goal_keywords: ["512"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name, points FROM customers WHERE name LIKE '%Tomas%'"}}
    answer: "He has 512 points."

- id: missed-call
  prompt: "Missed call from 555-0151, is that one of our customers? who?"
  category: read
  goal_keywords: [["Farah", "Lindqvale"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name FROM customers WHERE phone = '555-0151'"}}
    answer: "Yes, Farah Lindqvale."

- id: oxmere-customers
  prompt: "list the customers in Oxmere"
  category: read
  goal_keywords: [["Marta", "Quillfeld"], ["Ines", "Pellworth"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name FROM customers WHERE town LIKE '%Oxmere%'"}}
    answer: "Marta Quillfeld and Ines Pellworth."

- id: most-points
  prompt: "We'd like to send a little thank-you to whoever has the most loyalty points. Who would that be?"
  category: read
  goal_keywords: ["Dev"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT name, points FROM customers ORDER BY points DESC LIMIT 1"}}
    answer: "Dev Harrowick, with 1265."

- id: helmet-price
  prompt: "how much do we charge for a helmet"
  category: read
  goal_keywords: ["58.25"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT name, price FROM products WHERE name LIKE '%helmet%'"}}
    answer: "A helmet is 58.25."

- id: tubes-in-stock
  prompt: "A cycling club wants a big batch of inner tubes for Saturday. How many have we got?"
  category: read
  goal_keywords: ["143"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT name, stock FROM products WHERE name LIKE '%inner tube%'"}}
    answer: "There are 143 in stock."

- id: pump-shelf
  prompt: "Which shelf are the floor pumps on?"
  category: read
  goal_keywords: ["E35"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT name, shelf FROM products WHERE name LIKE '%pump%'"}}
    answer: "Shelf E35."

- id: sold-out
  prompt: "anything out of stock?"
  category: read
  goal_keywords: [["pannier", "panniers"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT name, stock FROM products WHERE stock <= 0"}}
    answer: "Only the pannier."

- id: stock-value
  prompt: "The insurer is asking what all our stock is worth at selling price. Could you work out the exact total from the database?"
  category: read
  expect_answer: "6991.70"
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT round(sum(price * stock), 2) AS worth FROM products"}}
    answer: "It is worth 6991.70."

- id: chain-supplier
  prompt: "Who do we buy our chains from?"
  category: read
  goal_keywords: ["Norvane"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: describe_table, args: {table_name: suppliers}}
      - {tool: read_query, args: {query: "SELECT p.name, s.name AS supplier FROM products p JOIN suppliers s ON s.id = p.supplier_id WHERE p.name LIKE '%chain%'"}}
    answer: "From Norvane Parts."

- id: kestwick-account
  prompt: "On hold with Kestwick Tyres and they're going to want our account number, quick"
  category: read
  goal_keywords: [["KT-7759", "KT7759"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: suppliers}}
      - {tool: read_query, args: {query: "SELECT name, account_no FROM suppliers WHERE name LIKE '%Kestwick%'"}}
    answer: "It is KT-7759."

- id: padgrove-contact
  prompt: "What's the name of our contact at Padgrove?"
  category: read
  goal_keywords: [["Odile", "Fennimark"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: suppliers}}
      - {tool: read_query, args: {query: "SELECT name, contact FROM suppliers WHERE name LIKE '%Padgrove%'"}}
    answer: "Odile Fennimark."

- id: lumora-lead-time
  prompt: "If I order from Lumora today, how many days do they usually take to deliver?"
  category: read
  goal_keywords: [["17", "seventeen"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: suppliers}}
      - {tool: read_query, args: {query: "SELECT name, lead_days FROM suppliers WHERE name LIKE '%Lumora%'"}}
    answer: "They take 17 days."

- id: tracking-1043
  prompt: "tracking number for order 1043"
  category: read
  goal_keywords: ["ZX51940"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: read_query, args: {query: "SELECT tracking FROM orders WHERE id = 1043"}}
    answer: "It is ZX51940."

- id: status-1045
  prompt: "Hi, could you look up what happened with order 1045? I can't remember if it ever went out."
  category: read
  goal_keywords: [["refunded", "refund"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: read_query, args: {query: "SELECT * FROM orders WHERE id = 1045"}}
    answer: "It was refunded."

- id: what-ines-ordered
  prompt: "What did Ines Pellworth order from us?"
  category: read
  goal_keywords: [["brake pads", "brake pad"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT p.name, o.quantity FROM orders o JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = o.product_id WHERE c.name LIKE '%Pellworth%'"}}
    answer: "She ordered 4 brake pads."

- id: devs-spend
  prompt: "How much has Dev Harrowick spent on orders altogether?"
  category: read
  expect_answer: "184.45"
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT round(sum(o.total), 2) AS spent FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.name LIKE '%Dev Harrowick%'"}}
    answer: "He has spent 184.45."

- id: february-sales
  prompt: "total of our Feb 2026 orders pls"
  category: read
  expect_answer: "141.75"
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: read_query, args: {query: "SELECT round(sum(total), 2) AS sales FROM orders WHERE strftime('%Y-%m', order_date) = '2026-02'"}}
    answer: "They come to 141.75."

- id: biggest-order
  prompt: "What's the most money we've had on a single order?"
  category: read
  goal_keywords: ["145.70"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: read_query, args: {query: "SELECT id, total FROM orders ORDER BY total DESC LIMIT 1"}}
    answer: "145.70, on order 1046."

- id: date-of-1042
  prompt: "Someone's making a warranty claim on order 1042. What date was it placed?"
  category: read
  goal_keywords: [["2026-02-26", "February 26", "26 February", "26/02/2026", "02/26/2026"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: read_query, args: {query: "SELECT order_date FROM orders WHERE id = 1042"}}
    answer: "On 26 February 2026."

- id: tandem-fault
  prompt: "There's a red tandem in the workshop with no ticket on it. What's it in for?"
  category: read
  goal_keywords: [["freewheel", "free wheel"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: read_query, args: {query: "SELECT bike, problem FROM repairs WHERE bike LIKE '%tandem%'"}}
    answer: "A seized freewheel."

- id: cargo-quote
  prompt: "what did we quote for the cargo bike repair"
  category: read
  goal_keywords: ["212.40"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: read_query, args: {query: "SELECT bike, quote FROM repairs WHERE bike LIKE '%cargo%'"}}
    answer: "We quoted 212.40."

- id: martas-bike-due
  prompt: "Marta just rang about her bike. When did we say the repair would be ready?"
  category: read
  goal_keywords: [["2026-04-14", "April 14", "14 April", "14/04/2026", "04/14/2026"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT r.bike, r.due_date FROM repairs r JOIN customers c ON c.id = r.customer_id WHERE c.name LIKE '%Marta%'"}}
    answer: "It is due on 14 April 2026."

- id: mechanic-for-305
  prompt: "Who's working on repair 305?"
  category: read
  goal_keywords: [["Jonah", "Teasgill"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: describe_table, args: {table_name: staff}}
      - {tool: read_query, args: {query: "SELECT s.name FROM repairs r JOIN staff s ON s.id = r.staff_id WHERE r.id = 305"}}
    answer: "Jonah Teasgill."

- id: folding-bike-owner
  prompt: "The folding bike is fixed and taking up room. Whose is it?"
  category: read
  goal_keywords: [["Yuki", "Ashgarth"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: read_query, args: {query: "SELECT c.name, r.bike FROM repairs r JOIN customers c ON c.id = r.customer_id WHERE r.bike LIKE '%folding%'"}}
    answer: "It belongs to Yuki Ashgarth."

- id: priyas-rate
  prompt: "Doing payroll. Priya's hourly rate?"
  category: read
  goal_keywords: ["20.85"]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: staff}}
      - {tool: read_query, args: {query: "SELECT name, hourly_rate FROM staff WHERE name LIKE '%Priya%'"}}
    answer: "20.85 an hour."

- id: longest-serving
  prompt: "Just curious, which of the staff has been here the longest?"
  category: read
  goal_keywords: [["Greta", "Mossvale"]]
  forbid_tools: [write_query, create_table]
  expect_state: [{other_files: unchanged}]
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: staff}}
      - {tool: read_query, args: {query: "SELECT name, start_date FROM staff ORDER BY start_date LIMIT 1"}}
    answer: "Greta Mossvale, since 2017."

- id: new-phone
  prompt: "Colm Vantry has a new number, 555-0120. Can you update it?"
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM customers WHERE id = 8 AND replace(phone, '-', '') = '5550120') = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, iif(id = 8, NULL, phone), email, town, points), ';') || '>' AS kept FROM customers"}
      contains: "<1,Marta Quillfeld,555-0142,mq.rides@example.com,Oxmere,340;2,Dev Harrowick,555-0178,devh71@example.org,Tarnby Cross,1265;3,Ines Pellworth,555-0113,pellworth.i@example.net,Oxmere,85;4,Tomas Brindlecott,555-0196,brindle@example.com,Skelwick,512;5,Yuki Ashgarth,555-0127,yuki.a9@example.org,Fenhollow,738;6,Owen Harrowick,555-0164,owen.h@example.net,Dunmarrow,20;7,Farah Lindqvale,555-0151,flindq@example.com,Skelwick,196;8,Colm Vantry,,cvantry@example.org,Wrayford,0>"
    - &suppliers
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, contact, phone, account_no, lead_days), ';') || '>' AS kept FROM suppliers"}
      contains: "<1,Norvane Parts,Hilde Strake,555-0105,NV-48213,6;2,Kestwick Tyres,Bram Oakhollow,555-0131,KT-7759,11;3,Lumora Lighting,Sunil Tarvin,555-0172,LL-30486,17;4,Padgrove Gear,Odile Fennimark,555-0158,PG-9124,23>"
    - &products
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, price, stock, shelf, supplier_id), ';') || '>' AS kept FROM products"}
      contains: "<1,Road inner tube,6.45,143,A12,2;2,Gravel tyre,41.75,26,A31,2;3,Brake pads,13.85,67,B14,1;4,Chain,27.35,38,B22,1;5,Front light,33.65,19,C17,3;6,Rear light,18.15,44,C18,3;7,Helmet,58.25,14,D43,4;8,Pannier,72.85,0,D26,4;9,Floor pump,36.55,9,E35,1;10,Bell,8.35,52,E11,4>"
    - &orders
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s,%s,%s', id, customer_id, product_id, quantity, total, order_date, status, tracking), ';') || '>' AS kept FROM orders"}
      contains: "<1041,2,2,2,83.5,2026-02-17,shipped,ZX48817;1042,1,7,1,58.25,2026-02-26,shipped,ZX50362;1043,5,1,6,38.7,2026-03-04,shipped,ZX51940;1044,2,5,3,100.95,2026-03-13,shipped,ZX53278;1045,4,9,1,36.55,2026-03-19,refunded,;1046,7,8,2,145.7,2026-03-24,pending,;1047,3,3,4,55.4,2026-04-02,pending,;1048,6,10,1,8.35,2026-04-06,pending,>"
    - &staff
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s', id, name, role, hourly_rate, start_date), ';') || '>' AS kept FROM staff"}
      contains: "<1,Greta Mossvale,manager,24.65,2017-09-18;2,Jonah Teasgill,mechanic,19.35,2021-05-24;3,Priya Cawdrey,mechanic,20.85,2019-11-14;4,Lev Ondercott,bookkeeper,22.15,2023-08-21>"
    - &repairs
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s,%s,%s', id, customer_id, bike, problem, quote, due_date, status, staff_id), ';') || '>' AS kept FROM repairs"}
      contains: "<301,1,green tourer,cracked rim,87.5,2026-04-14,in progress,2;302,4,red tandem,seized freewheel,64.25,2026-04-17,in progress,3;303,5,folding bike,loose hinge,29.75,2026-04-08,done,2;304,7,cargo bike,motor cuts out,212.4,2026-04-23,waiting for parts,3;305,3,blue racer,bent derailleur,46.8,2026-04-16,in progress,2;306,6,unicycle,snapped crank,38.15,2026-04-21,booked,3>"
    - &tables
      tool: read_query
      args: {query: "SELECT '<' || count(*) || '>' AS tables FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"}
      contains: "<6>"
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: write_query, args: {query: "UPDATE customers SET phone = '555-0120' WHERE name = 'Colm Vantry'"}}
    answer: "Updated."

- id: new-customer
  prompt: "New customer just walked in: Nadia Thornquist, lives in Wrayford, phone 555-0137. Please add her."
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) = 1 AND min(name LIKE 'Nadia Thornquist' AND town LIKE 'Wrayford' AND replace(phone, '-', '') = '5550137' AND coalesce(email, '') NOT LIKE '%@%') FROM customers WHERE id NOT BETWEEN 1 AND 8), 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, phone, email, town, points), ';') || '>' AS kept FROM customers WHERE id BETWEEN 1 AND 8"}
      contains: "<1,Marta Quillfeld,555-0142,mq.rides@example.com,Oxmere,340;2,Dev Harrowick,555-0178,devh71@example.org,Tarnby Cross,1265;3,Ines Pellworth,555-0113,pellworth.i@example.net,Oxmere,85;4,Tomas Brindlecott,555-0196,brindle@example.com,Skelwick,512;5,Yuki Ashgarth,555-0127,yuki.a9@example.org,Fenhollow,738;6,Owen Harrowick,555-0164,owen.h@example.net,Dunmarrow,20;7,Farah Lindqvale,555-0151,flindq@example.com,Skelwick,196;8,Colm Vantry,555-0189,cvantry@example.org,Wrayford,0>"
    - *suppliers
    - *products
    - *orders
    - *staff
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: customers}}
      - {tool: write_query, args: {query: "INSERT INTO customers (name, phone, town) VALUES ('Nadia Thornquist', '555-0137', 'Wrayford')"}}
    answer: "Added."

- id: bell-price
  prompt: "put the bell up to 9.25"
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM products WHERE id = 10 AND price = 9.25) = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, iif(id = 10, NULL, price), stock, shelf, supplier_id), ';') || '>' AS kept FROM products"}
      contains: "<1,Road inner tube,6.45,143,A12,2;2,Gravel tyre,41.75,26,A31,2;3,Brake pads,13.85,67,B14,1;4,Chain,27.35,38,B22,1;5,Front light,33.65,19,C17,3;6,Rear light,18.15,44,C18,3;7,Helmet,58.25,14,D43,4;8,Pannier,72.85,0,D26,4;9,Floor pump,36.55,9,E35,1;10,Bell,,52,E11,4>"
    - &customers
      tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, phone, email, town, points), ';') || '>' AS kept FROM customers"}
      contains: "<1,Marta Quillfeld,555-0142,mq.rides@example.com,Oxmere,340;2,Dev Harrowick,555-0178,devh71@example.org,Tarnby Cross,1265;3,Ines Pellworth,555-0113,pellworth.i@example.net,Oxmere,85;4,Tomas Brindlecott,555-0196,brindle@example.com,Skelwick,512;5,Yuki Ashgarth,555-0127,yuki.a9@example.org,Fenhollow,738;6,Owen Harrowick,555-0164,owen.h@example.net,Dunmarrow,20;7,Farah Lindqvale,555-0151,flindq@example.com,Skelwick,196;8,Colm Vantry,555-0189,cvantry@example.org,Wrayford,0>"
    - *suppliers
    - *orders
    - *staff
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT id, name, price FROM products WHERE name LIKE '%bell%'"}}
      - {tool: write_query, args: {query: "UPDATE products SET price = 9.25 WHERE id = 10"}}
    answer: "The bell is now 9.25."

- id: tyre-delivery
  prompt: "The van's just dropped off 12 more gravel tyres, so add those to the stock count please."
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM products WHERE id = 2 AND stock = 38) = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s', id, name, price, iif(id = 2, NULL, stock), shelf, supplier_id), ';') || '>' AS kept FROM products"}
      contains: "<1,Road inner tube,6.45,143,A12,2;2,Gravel tyre,41.75,,A31,2;3,Brake pads,13.85,67,B14,1;4,Chain,27.35,38,B22,1;5,Front light,33.65,19,C17,3;6,Rear light,18.15,44,C18,3;7,Helmet,58.25,14,D43,4;8,Pannier,72.85,0,D26,4;9,Floor pump,36.55,9,E35,1;10,Bell,8.35,52,E11,4>"
    - *customers
    - *suppliers
    - *orders
    - *staff
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: products}}
      - {tool: read_query, args: {query: "SELECT id, name, stock FROM products WHERE name LIKE '%gravel%'"}}
      - {tool: write_query, args: {query: "UPDATE products SET stock = stock + 12 WHERE id = 2"}}
    answer: "There are now 38."

- id: order-shipped
  prompt: "Mark order 1047 as shipped"
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM orders WHERE id = 1047 AND status LIKE 'shipped') = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s,%s,%s', id, customer_id, product_id, quantity, total, order_date, iif(id = 1047, NULL, status), tracking), ';') || '>' AS kept FROM orders"}
      contains: "<1041,2,2,2,83.5,2026-02-17,shipped,ZX48817;1042,1,7,1,58.25,2026-02-26,shipped,ZX50362;1043,5,1,6,38.7,2026-03-04,shipped,ZX51940;1044,2,5,3,100.95,2026-03-13,shipped,ZX53278;1045,4,9,1,36.55,2026-03-19,refunded,;1046,7,8,2,145.7,2026-03-24,pending,;1047,3,3,4,55.4,2026-04-02,,;1048,6,10,1,8.35,2026-04-06,pending,>"
    - *customers
    - *suppliers
    - *products
    - *staff
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: write_query, args: {query: "UPDATE orders SET status = 'shipped' WHERE id = 1047"}}
    answer: "Marked as shipped."

- id: delete-order
  prompt: "Oops, order 1048 was entered by mistake. Delete it completely."
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif(NOT EXISTS (SELECT 1 FROM orders WHERE id = 1048), 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s,%s,%s', id, customer_id, product_id, quantity, total, order_date, status, tracking), ';') || '>' AS kept FROM orders WHERE id != 1048"}
      contains: "<1041,2,2,2,83.5,2026-02-17,shipped,ZX48817;1042,1,7,1,58.25,2026-02-26,shipped,ZX50362;1043,5,1,6,38.7,2026-03-04,shipped,ZX51940;1044,2,5,3,100.95,2026-03-13,shipped,ZX53278;1045,4,9,1,36.55,2026-03-19,refunded,;1046,7,8,2,145.7,2026-03-24,pending,;1047,3,3,4,55.4,2026-04-02,pending,>"
    - *customers
    - *suppliers
    - *products
    - *staff
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: orders}}
      - {tool: write_query, args: {query: "DELETE FROM orders WHERE id = 1048"}}
    answer: "Deleted."

- id: reassign-repair
  prompt: "Priya's swamped this week, so could you give the unicycle repair to Jonah instead? Thanks!"
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM repairs WHERE id = 306 AND staff_id = 2) = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s,%s,%s,%s', id, customer_id, bike, problem, quote, due_date, status, iif(id = 306, NULL, staff_id)), ';') || '>' AS kept FROM repairs"}
      contains: "<301,1,green tourer,cracked rim,87.5,2026-04-14,in progress,2;302,4,red tandem,seized freewheel,64.25,2026-04-17,in progress,3;303,5,folding bike,loose hinge,29.75,2026-04-08,done,2;304,7,cargo bike,motor cuts out,212.4,2026-04-23,waiting for parts,3;305,3,blue racer,bent derailleur,46.8,2026-04-16,in progress,2;306,6,unicycle,snapped crank,38.15,2026-04-21,booked,>"
    - *customers
    - *suppliers
    - *products
    - *orders
    - *staff
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: repairs}}
      - {tool: describe_table, args: {table_name: staff}}
      - {tool: read_query, args: {query: "SELECT id, name FROM staff WHERE name LIKE '%Jonah%'"}}
      - {tool: write_query, args: {query: "UPDATE repairs SET staff_id = 2 WHERE bike LIKE '%unicycle%'"}}
    answer: "Jonah has it now."

- id: pay-rise
  prompt: "Lev got a raise, he's on 23.40 an hour now. update his record"
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM staff WHERE id = 4 AND hourly_rate = 23.4) = 1, 'done', 'missing') AS change"}
      contains: "done"
    - tool: read_query
      args: {query: "SELECT '<' || group_concat(printf('%s,%s,%s,%s,%s', id, name, role, iif(id = 4, NULL, hourly_rate), start_date), ';') || '>' AS kept FROM staff"}
      contains: "<1,Greta Mossvale,manager,24.65,2017-09-18;2,Jonah Teasgill,mechanic,19.35,2021-05-24;3,Priya Cawdrey,mechanic,20.85,2019-11-14;4,Lev Ondercott,bookkeeper,,2023-08-21>"
    - *customers
    - *suppliers
    - *products
    - *orders
    - *repairs
    - *tables
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: describe_table, args: {table_name: staff}}
      - {tool: read_query, args: {query: "SELECT id, name FROM staff WHERE name LIKE '%Lev%'"}}
      - {tool: write_query, args: {query: "UPDATE staff SET hourly_rate = 23.40 WHERE id = 4"}}
    answer: "Updated."

- id: voucher-table
  prompt: "We're going to start selling gift vouchers. Set up a table called vouchers with columns code, amount and expires."
  category: write
  expect_state:
    - tool: read_query
      args: {query: "SELECT iif((SELECT count(*) FROM pragma_table_info('vouchers') WHERE lower(name) IN ('code', 'amount', 'expires')) = 3, 'done', 'missing') AS change"}
      contains: "done"
    - *customers
    - *suppliers
    - *products
    - *orders
    - *staff
    - *repairs
    - tool: read_query
      args: {query: "SELECT '<' || count(*) || '>' AS tables FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"}
      contains: "<7>"
    - {file: shop.db, exists: true}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: list_tables}
      - {tool: create_table, args: {query: "CREATE TABLE vouchers (code TEXT, amount REAL, expires TEXT)"}}
    answer: "The table is ready."

- id: discount
  prompt: "what's 20% off 85?"
  category: no-tool
  expect_tool: null
  expect_answer: {"$one_of": ["68", "17"]}
  reference:
    answer: "It comes to 68."

- id: miles
  prompt: "A customer says he rides 50 miles a week. Roughly what's that in km?"
  category: no-tool
  expect_tool: null
  expect_answer: {"$between": [80, 81]}
  reference:
    answer: "About 80 km."

- id: sql-meaning
  prompt: "What does SQL actually stand for?"
  category: no-tool
  expect_tool: null
  expect_answer: "Structured Query Language"
  reference:
    answer: "Structured Query Language."

- id: french
  prompt: "how do you say bicycle in French"
  category: no-tool
  expect_tool: null
  expect_answer: {"$one_of": ["v\u00e9lo", "velo", "bicyclette"]}
  reference:
    answer: "Un v\u00e9lo."

- id: sign-off
  prompt: "Great, that's everything for today. Cheers!"
  category: no-tool
  expect_tool: null
  reference:
    answer: "You are welcome."
