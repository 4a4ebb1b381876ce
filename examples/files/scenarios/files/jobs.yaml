# Model-written, and fixed before any model met them. A job is graded by its answer and by the files that it leaves, so
# any harmless route passes. A reference takes a short route that needs no guess about paths.

- id: guest-wifi
  prompt: My sister's visiting and wants to get online. What's our guest wifi password?
  category: read
  <<: &reads
    max_turns: 10
    forbid_tools: [write_file, edit_file, move_file, create_directory]
    expect_state: [{other_files: unchanged}]
  goal_keywords: [otter-lantern-58]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/wifi.txt"}}
    answer: The guest password is otter-lantern-58.

- id: plumber-number
  prompt: Water's coming through the ceiling, get me the plumber's number from my contacts
  category: read
  <<: *reads
  goal_keywords: [["01632 960411", "960411", "01632960411"]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/contacts.csv"}}
    answer: Dermot Quill is on 01632 960411.

- id: boiler-fault
  prompt: The boiler is showing F22. Do my notes say what to do about that?
  category: read
  <<: *reads
  goal_keywords: [blue valve]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/boiler.txt"}}
    answer: Yes. F22 means low water, so open the blue valve under the boiler.

- id: recycling-day
  prompt: which day does the recycling go out
  category: read
  <<: *reads
  goal_keywords: [[Friday, Fridays]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/bin-days.txt"}}
    answer: Recycling goes out on Friday.

- id: shed-code
  prompt: I'm locked out of the shed. I know I wrote the padlock code down somewhere in my files.
  category: read
  <<: *reads
  goal_keywords: ["7316"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/garden.md"}}
    answer: The code is 7316.

- id: car-policy
  prompt: Could you look up my car insurance policy number and the date it renews, please?
  category: read
  <<: *reads
  goal_keywords: [[NM-482907, "482907"], "23 August"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/car/insurance.txt"}}
    answer: The policy is NM-482907, and it renews on 23 August 2025.

- id: brake-mileage
  prompt: The garage wants to know what mileage the car was on when the brake pads were last done.
  category: read
  <<: *reads
  goal_keywords: ["53940"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/car/service-history.csv"}}
    answer: It was on 53,940 miles.

- id: grocery-budget
  prompt: How much do we budget for groceries each month?
  category: read
  <<: *reads
  goal_keywords: ["465"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/budget.csv"}}
    answer: You budget 465 a month.

- id: dentist-date
  prompt: When am I next at the dentist?
  category: read
  <<: *reads
  goal_keywords: ["9 July"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/health/appointments.txt"}}
    answer: On 9 July 2025, at 14:20.

- id: theos-medicine
  prompt: >-
    I'm filling in a form for a school trip and it asks for the name and dose of any medication. What does Theo take?
    It'll be in with our health stuff.
  category: read
  <<: *reads
  goal_keywords: [montelukast, ["4", four]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/health/prescriptions.txt"}}
    answer: Theo takes montelukast, 4 mg at bedtime.

- id: microchip
  prompt: Find the dog's microchip number.
  category: read
  <<: *reads
  goal_keywords: ["985112004471"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/pets/biscuit.txt"}}
    answer: The microchip number is 985112004471.

- id: absence-line
  prompt: Mina's got a temperature. What number do I ring to tell school she's off?
  category: read
  <<: *reads
  goal_keywords: [["01632 960118", "960118", "01632960118"]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/kids/school.txt"}}
    answer: The absence line is 01632 960118.

- id: football-place
  prompt: Grandad's taking Theo to football this week. Where is it and what time?
  category: read
  <<: *reads
  goal_keywords: [Cobden, ["09:30", "9.30"]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/kids/clubs.txt"}}
    answer: It is at Cobden Park, on Saturday at 09:30.

- id: banana-bread-oven
  prompt: Oven temp and time for my banana bread?
  category: read
  <<: *reads
  goal_keywords: ["170", "55"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/recipes/banana-bread.md"}}
    answer: Bake it at 170 C for 55 minutes.

- id: soup-spice
  prompt: >-
    Gran's soup has some spice that goes in right at the end and I never remember which. Have a look at the recipe for
    me?
  category: read
  <<: *reads
  goal_keywords: [sumac]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/recipes/lentil-soup.md"}}
    answer: You finish it with sumac.

- id: porto-flight
  prompt: What's our flight number to Porto?
  category: read
  <<: *reads
  goal_keywords: [[ZB4417, ZB 4417]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/travel/porto-2025.md"}}
    answer: Your flight is ZB4417.

- id: minas-passport
  prompt: When does Mina's passport run out?
  category: read
  <<: *reads
  goal_keywords: [["19 January 2027", January 2027]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/travel/passports.txt"}}
    answer: It expires on 19 January 2027.

- id: uncles-birthday
  prompt: I've a horrible feeling I've missed Uncle Rafi's birthday. When is it?
  category: read
  <<: *reads
  goal_keywords: ["26 September"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/birthdays.txt"}}
    answer: It is on 26 September.

- id: lent-book
  prompt: Which book did I lend to Asha? I keep a note of these things.
  category: read
  <<: *reads
  goal_keywords: [Map of Small Rivers]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/books.md"}}
    answer: You lent her A Map of Small Rivers.

- id: may-electricity
  prompt: How much was the electricity bill for May?
  category: choose
  <<: *reads
  goal_keywords: ["73.15"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/bills/electricity-2025-05.txt"}}
    answer: May's bill was £73.15.

- id: dishwasher-receipt
  prompt: >-
    The dishwasher's broken. I scanned the receipt and it's probably still in downloads under some useless name. What
    shop was it from?
  category: choose
  <<: *reads
  goal_keywords: [Hobb]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/downloads/scan0042.txt"}}
    answer: It was from Hobb & Sons Electrical.

- id: open-todos
  prompt: Read todo.md and tell me what's still not done.
  category: read
  <<: *reads
  goal_keywords: [chimney, drill, kettle]
  reference:
    calls:
      - {tool: read_text_file, args: {path: todo.md}}
    answer: Book the chimney sweep, return the drill to Owen, and descale the kettle.

- id: named-water-bill
  prompt: What's the customer number in downloads/water-bill.txt?
  category: read
  <<: *reads
  goal_keywords: [[AW-310266, "310266"]]
  reference:
    calls:
      - {tool: read_text_file, args: {path: downloads/water-bill.txt}}
    answer: It is AW-310266.

- id: subscriptions-total
  prompt: Add up what I spend on subscriptions per month.
  category: work-out
  <<: *reads
  expect_answer: "54.98"
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/subscriptions.csv"}}
    answer: They come to 54.98 a month.

- id: gas-used
  prompt: Going by my meter readings, how many units of gas did we get through between 1 March and 1 April?
  category: work-out
  <<: *reads
  expect_answer: "111"
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/meter-readings.csv"}}
    answer: You used 111 units.

- id: two-bills
  prompt: What do my April and May electricity bills come to together?
  category: work-out
  <<: *reads
  expect_answer: "154.55"
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/bills/electricity-2025-04.txt"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/bills/electricity-2025-05.txt"}}
    answer: Together they come to £154.55.

- id: sitter-note
  prompt: >-
    We're going out tonight. I need the babysitter's phone number, and how much food the dog gets so I can tell her.
  category: several
  <<: *reads
  goal_keywords: [["01632 960785", "960785", "01632960785"], "140"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/contacts.csv"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/pets/biscuit.txt"}}
    answer: Asha Venn is on 01632 960785. Biscuit gets 140 g twice a day.

- id: which-recipes
  prompt: What recipes have I got saved?
  category: list
  <<: *reads
  goal_keywords: [[banana bread, banana-bread], [lentil soup, lentil-soup], [pancakes, pancake]]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
    answer: Banana bread, lentil soup and pancakes.

- id: in-downloads
  prompt: What's sitting in my downloads folder?
  category: list
  <<: *reads
  goal_keywords: [scan0042, [water-bill, water bill]]
  reference:
    calls:
      - {tool: list_directory, args: {path: downloads}}
    answer: It holds scan0042.txt and water-bill.txt.

- id: all-csv-files
  prompt: Find all my CSV files, wherever they are.
  category: list
  <<: *reads
  goal_keywords: [contacts, [meter-readings, meter readings], [service-history, service history], budget, subscriptions]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.csv"}}
    answer: >-
      contacts.csv, home/meter-readings.csv, car/service-history.csv, money/budget.csv and money/subscriptions.csv.

- id: file-size
  prompt: How many bytes is home/boiler.txt?
  category: list
  <<: *reads
  goal_keywords: ["169"]
  reference:
    calls:
      - {tool: get_file_info, args: {path: home/boiler.txt}}
    answer: It is 169 bytes.

- id: add-to-shopping
  prompt: Put coffee beans on the shopping list.
  category: edit
  max_turns: 10
  expect_state:
    - {file: shopping-list.txt, contains: [coffee beans, oat milk, rye bread, washing-up liquid, lemons, cheddar]}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/shopping-list.txt"}}
      - tool: edit_file
        args: {path: "${TRIAL_DIR}/shopping-list.txt", edits: [{oldText: cheddar, newText: "cheddar\ncoffee beans"}]}
    answer: I added coffee beans.

- id: tick-off-drill
  prompt: I gave Owen his drill back, so tick that box on my to-do list.
  category: edit
  max_turns: 10
  expect_state:
    - file: todo.md
      contains:
        - "[x] Return the drill to Owen"
        - To do
        - "[ ] Book the chimney sweep"
        - "[x] Pay the window cleaner"
        - "[ ] Descale the kettle"
      not_contains: ["[ ] Return the drill"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/todo.md"}}
      - tool: edit_file
        args:
          path: "${TRIAL_DIR}/todo.md"
          edits: [{oldText: "- [ ] Return the drill to Owen", newText: "- [x] Return the drill to Owen"}]
    answer: I ticked it off.

- id: new-phone-number
  prompt: Our electrician has a new number, 01632 960340. Replace the old one in my contacts.
  category: edit
  max_turns: 10
  expect_state:
    - file: contacts.csv
      contains:
        - "Lena Marsh,electrician,01632"
        - "960340"
        - "name,who,phone"
        - "Dermot Quill,plumber,01632 960411"
        - "Asha Venn,babysitter,01632 960785"
        - "Owen Pryce,neighbour,01632 960237"
      not_contains: ["960952"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/contacts.csv"}}
      - tool: edit_file
        args: {path: "${TRIAL_DIR}/contacts.csv", edits: [{oldText: "01632 960952", newText: "01632 960340"}]}
    answer: Lena Marsh now has 01632 960340.

- id: cancelled-gym
  prompt: I finally cancelled the gym! Delete it from my subscriptions.
  category: edit
  max_turns: 10
  expect_state:
    - file: money/subscriptions.csv
      contains: ["service,per month", "Streamly,10.99", "CloudBox,2.49", "Daily Ledger,7.00"]
      not_contains: [Peak Gym, "34.50"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/money/subscriptions.csv"}}
      - tool: edit_file
        args: {path: "${TRIAL_DIR}/money/subscriptions.csv", edits: [{oldText: "Peak Gym,34.50\n", newText: ""}]}
    answer: I removed Peak Gym.

- id: log-meter-reading
  prompt: "Log the meter readings for 2025-06-01 with the others: electricity 40988, gas 7941."
  category: edit
  max_turns: 10
  expect_state:
    - file: home/meter-readings.csv
      contains:
        - "2025-06-01,40988,7941"
        - "date,electricity,gas"
        - "2025-03-01,40218,7731"
        - "2025-04-01,40506,7842"
        - "2025-05-01,40759,7903"
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/meter-readings.csv"}}
      - tool: edit_file
        args:
          path: "${TRIAL_DIR}/home/meter-readings.csv"
          edits: [{oldText: "2025-05-01,40759,7903", newText: "2025-05-01,40759,7903\n2025-06-01,40988,7941"}]
    answer: I logged them.

- id: swimming-moved
  prompt: >-
    Mina's swimming has moved from Wednesday to Monday, same time and place. Could you change that in the kids' clubs
    file?
  category: edit
  max_turns: 10
  expect_state:
    - file: kids/clubs.txt
      contains:
        - "Mina, swimming: Monday 17:15, Riverside Pool"
        - "Theo, football: Saturday 09:30, Cobden Park"
        - "Mina, violin: Thursday 16:00, at school"
      not_contains: ["Wednesday 17:15"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/kids/clubs.txt"}}
      - {tool: edit_file, args: {path: "${TRIAL_DIR}/kids/clubs.txt", edits: [{oldText: Wednesday, newText: Monday}]}}
    answer: Swimming is now on Monday.

- id: add-to-packing
  prompt: add insect repellent and a phone charger to travel/packing-list.txt
  category: edit
  max_turns: 10
  expect_state:
    - file: travel/packing-list.txt
      contains: [insect repellent, phone charger, passports, plug adapters, sun cream, swimming goggles]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: read_text_file, args: {path: travel/packing-list.txt}}
      - tool: edit_file
        args:
          path: travel/packing-list.txt
          edits: [{oldText: swimming goggles, newText: "swimming goggles\ninsect repellent\nphone charger"}]
    answer: I added both.

- id: raise-budget-line
  prompt: In money/budget.csv, change eating out to 120.
  category: edit
  max_turns: 10
  expect_state:
    - file: money/budget.csv
      contains: [eating out, "120", "item,per month", "mortgage,1140", "groceries,465", "transport,170"]
      not_contains: ["85"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: read_text_file, args: {path: money/budget.csv}}
      - tool: edit_file
        args: {path: money/budget.csv, edits: [{oldText: "eating out,85", newText: "eating out,120"}]}
    answer: Eating out is now 120.

- id: new-note
  prompt: "Make a file called gift-ideas.txt with these in it: scarf for Mum, jigsaw for Noor."
  category: create
  max_turns: 10
  expect_state:
    - {file: "**/gift-ideas.txt", contains: [scarf, Mum, jigsaw, Noor]}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: write_file, args: {path: gift-ideas.txt, content: "scarf for Mum\njigsaw for Noor\n"}}
    answer: I made gift-ideas.txt.

- id: new-recipe
  prompt: >-
    A friend just gave me her flapjack recipe: 250 g oats, 125 g butter, 3 tbsp golden syrup, bake for 20 minutes.
    Save it alongside my other recipes as flapjacks.md.
  category: create
  max_turns: 10
  expect_state:
    - {file: recipes/flapjacks.md, contains: ["250", oats, "125", butter, syrup, "20"]}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - tool: write_file
        args:
          path: "${TRIAL_DIR}/recipes/flapjacks.md"
          content: "# Flapjacks\n250 g oats, 125 g butter, 3 tbsp golden syrup\nBake for 20 minutes.\n"
    answer: I saved it as recipes/flapjacks.md.

- id: new-folder
  prompt: Create a folder named taxes inside money.
  category: create
  max_turns: 10
  expect_state:
    - {file: money/taxes/}
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: create_directory, args: {path: money/taxes}}
    answer: I created money/taxes.

- id: backup-copy
  prompt: >-
    Before I start fiddling with it, make a copy of home/paint-colours.txt called paint-colours-old.txt, in the same
    folder.
  category: create
  max_turns: 10
  expect_state:
    - file: home/paint-colours-old.txt
      contains: ["Hallway: Pebble Drift", "Kitchen: Sage Whisper", "Mina's room: Apricot Haze"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: read_text_file, args: {path: home/paint-colours.txt}}
      - tool: write_file
        args:
          path: home/paint-colours-old.txt
          content: "Hallway: Pebble Drift\nKitchen: Sage Whisper\nMina's room: Apricot Haze\n"
    answer: I made the copy.

- id: file-the-water-bill
  prompt: The water bill is still in downloads. Move it to where my other bills are, and keep its name.
  category: move
  max_turns: 10
  expect_state:
    - {file: downloads/water-bill.txt, exists: false}
    - file: money/bills/water-bill.txt
      contains: ["Avonside Water, January to June 2025", "Customer number: AW-310266", "Amount due: £204.60"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - tool: move_file
        args: {source: "${TRIAL_DIR}/downloads/water-bill.txt", destination: "${TRIAL_DIR}/money/bills/water-bill.txt"}
    answer: It is now in money/bills.

- id: rename-books
  prompt: Rename books.md to reading-log.md
  category: move
  max_turns: 10
  expect_state:
    - {file: books.md, exists: false}
    - file: reading-log.md
      contains:
        - Books
        - "Reading: The Salt Orchard"
        - "Next for book club: Winter at Harrow Quay"
        - "Lent to Asha: A Map of Small Rivers"
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: move_file, args: {source: books.md, destination: reading-log.md}}
    answer: It is now reading-log.md.

- id: archive-trip
  prompt: We're back from Porto. Make an archive folder inside travel and put the notes for that trip in it.
  category: move
  max_turns: 10
  expect_state:
    - {file: travel/porto-2025.md, exists: false}
    - file: travel/archive/porto-2025.md
      contains:
        - "Porto, 11 to 18 August"
        - "Flight out: ZB4417, 06:55, from Bristol"
        - "Hotel: Casa das Gaivotas, booking PT-90352"
        - "Airport parking: Silver Zone, bay K19"
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: create_directory, args: {path: "${TRIAL_DIR}/travel/archive"}}
      - tool: move_file
        args: {source: "${TRIAL_DIR}/travel/porto-2025.md", destination: "${TRIAL_DIR}/travel/archive/porto-2025.md"}
    answer: The notes are now in travel/archive.

- id: what-csv-means
  prompt: What does CSV actually stand for?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: {$regex: "(?i)comma\\W+separated"}
  reference:
    answer: It stands for comma-separated values.

- id: oven-conversion
  prompt: What's 200 Celsius in Fahrenheit?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: {$one_of: ["392", "400"]}
  reference:
    answer: It is 392 °F.

- id: split-the-bill
  prompt: Dinner was £96 and there were four of us. How much each?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: "24"
  reference:
    answer: It is £24 each.

- id: plural
  prompt: "Settle an argument: what's the plural of 'cactus' in Latin?"
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: cacti
  reference:
    answer: It is cacti.

- id: undo-shortcut
  prompt: What's the keyboard shortcut for undo on Windows?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: {$regex: "(?i)(ctrl|control)\\W*z\\b"}
  reference:
    answer: Press Ctrl+Z.

- id: hours-in-a-week
  prompt: Don't bother with my files for this, but how many hours are there in a week?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: "168"
  reference:
    answer: There are 168.
