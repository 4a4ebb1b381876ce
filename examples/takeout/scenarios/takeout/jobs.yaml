# Model-written, and fixed before any model met them. A job is graded by its answer and by the files that it leaves, so
# any harmless route passes. A reference takes a short route that needs no guess about ids.

- id: spreadsheet-function
  prompt: What was the spreadsheet function ChatGPT gave me for totalling my expenses by month?
  category: read
  <<: &reads
    max_turns: 8
    forbid_tools: [sync_takeout]
    expect_state: [{other_files: unchanged}]
  goal_keywords: [SUMPRODUCT]
  reference:
    calls:
      - {tool: search_sessions, args: {query: spreadsheet expenses}}
      - {tool: get_session, args: {session_id: ea6bbd0f}}
    answer: It gave you SUMPRODUCT.

- id: kitten-name
  prompt: I talked over kitten names with Claude. Which one did we end up with?
  category: read
  <<: *reads
  goal_keywords: [Gandalf]
  reference:
    calls:
      - {tool: search_sessions, args: {query: kitten name}}
      - {tool: get_session, args: {session_id: ec53d7b8}}
    answer: You chose Gandalf.

- id: laptop-pick
  prompt: which laptop did chatgpt recommend
  category: read
  <<: *reads
  goal_keywords: [Zenbook]
  reference:
    calls:
      - {tool: search_sessions, args: {query: laptop}}
      - {tool: get_session, args: {session_id: bcd68f7f}}
    answer: It recommended the Zenbook 14.

- id: knee-exercises
  prompt: >-
    My knee's playing up again. I got a couple of exercises for it from an AI a while back and I've forgotten both.
    Can you dig them out?
  category: read
  <<: *reads
  goal_keywords: [[clamshells, clamshell, clam shells], [bridges, bridge]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: knee exercises}}
      - {tool: get_session, args: {session_id: a0e5bc99}}
    answer: Clamshells and glute bridges, 15 of each a day.

- id: spanish-podcast
  prompt: Name of the Spanish podcast I was recommended?
  category: read
  <<: *reads
  goal_keywords: [Ambulante]
  reference:
    calls:
      - {tool: search_sessions, args: {query: Spanish podcast}}
      - {tool: get_session, args: {session_id: d3b2dc8b}}
    answer: It was Radio Ambulante.

- id: rescued-commit
  prompt: Back when I lost work to a git reset, I pasted my reflog into a chat. I need that commit hash again.
  category: read
  <<: *reads
  goal_keywords: [e41b9c7]
  reference:
    calls:
      - {tool: search_sessions, args: {query: git reset reflog}}
      - {tool: get_session, args: {session_id: c7a58f96}}
    answer: The commit is e41b9c7.

- id: dads-dinner
  prompt: Look through my chats and tell me where I booked Dad's 70th, and for how many people.
  category: read
  <<: *reads
  goal_keywords: [Copper Kettle, ["23", twenty-three]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: dad 70th}}
      - {tool: get_session, args: {session_id: ae5fa09b}}
    answer: The back room at the Copper Kettle, for 23.

- id: raise-opening-figure
  prompt: Meeting my boss in ten minutes!! What figure was I advised to open with for my raise?
  category: read
  <<: *reads
  goal_keywords: [["53500", "53.5k"]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: raise}}
      - {tool: get_session, args: {session_id: d301c6f2}}
    answer: You were advised to open at 53,500.

- id: first-guitar-song
  prompt: Gemini once picked a first song for me to learn on guitar. Which?
  category: read
  <<: *reads
  goal_keywords: [Wagon Wheel]
  reference:
    calls:
      - {tool: search_sessions, args: {query: guitar song}}
      - {tool: get_session, args: {session_id: ea6f949f}}
    answer: It picked Wagon Wheel.

- id: thornbury-rate
  prompt: Please check what interest rate Thornbury offered me. I typed it in when I was comparing mortgages.
  category: read
  <<: *reads
  goal_keywords: ["4.37"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: Thornbury mortgage}}
      - {tool: get_session, args: {session_id: ab620de1}}
    answer: Thornbury offered 4.37%, with no fee.

- id: villain-name
  prompt: >-
    I'm picking my novel up again after months and can't for the life of me remember what we called the villain. It's
    in my Claude history.
  category: read
  <<: *reads
  goal_keywords: [[Odile, Varnham]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: novel villain}}
      - {tool: get_session, args: {session_id: e3f19288}}
    answer: You called her Odile Varnham.

- id: curry-ingredient
  prompt: What was the thing I was supposed to add to my chickpea curry so it isn't bland?
  category: read
  <<: *reads
  goal_keywords: [[amchur, amchoor, mango powder]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: chickpea curry}}
      - {tool: get_session, args: {session_id: b50a9d4f}}
    answer: A teaspoon of amchur, at the end.

- id: toddler-bedtime
  prompt: We asked an assistant about our toddler's early waking. What bedtime did it suggest?
  category: read
  <<: *reads
  goal_keywords: [["7:15 pm", "7:15", "7.15", quarter past seven]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: toddler waking bedtime}}
      - {tool: get_session, args: {session_id: a531f741}}
    answer: It suggested 7:15 pm.

- id: bike-frame-number
  prompt: My bike's been stolen and the police want the frame number. I'm sure I put it in one of my AI chats.
  category: read
  <<: *reads
  goal_keywords: [WTU284K0931]
  reference:
    calls:
      - {tool: search_sessions, args: {query: bike frame number}}
      - {tool: get_session, args: {session_id: ddcd0a08}}
    answer: The frame number is WTU284K0931.

- id: shelf-length
  prompt: At the timber yard. What length did we work out for the alcove shelf boards?
  category: read
  <<: *reads
  goal_keywords: [["87.1", "871"]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: alcove shelves}}
      - {tool: get_session, args: {session_id: a15e87ed}}
    answer: Cut each board to 87.1 cm.

- id: interviewer
  prompt: >-
    I'd like to send a thank-you note to the person who interviewed me. I gave their name when I practised with
    Claude; would you find it?
  category: read
  <<: *reads
  goal_keywords: [[Priya, Raman]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: interview practice}}
      - {tool: get_session, args: {session_id: e96a1df2}}
    answer: Your interviewer was Priya Raman.

- id: family-film
  prompt: that film suggestion for family night, what was it
  category: read
  <<: *reads
  goal_keywords: [Song of the Sea]
  reference:
    calls:
      - {tool: search_sessions, args: {query: film family night}}
      - {tool: get_session, args: {session_id: ca95782f}}
    answer: It was Song of the Sea.

- id: tax-share
  prompt: According to my chat about freelancing, what share of each invoice should I be saving for tax?
  category: read
  <<: *reads
  goal_keywords: ["43"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: freelance tax}}
      - {tool: get_session, args: {session_id: d20fe4d8}}
    answer: You should put aside 43% of each invoice.

- id: aquarium-fish
  prompt: I'm off to the pet shop. Which fish was I told would suit my tank?
  category: read
  <<: *reads
  goal_keywords: [[ember tetras, ember tetra]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: fish tank aquarium}}
      - {tool: get_session, args: {session_id: e40a861b}}
    answer: A shoal of ember tetras, with a few cherry shrimp.

- id: airline-case
  prompt: Get me the airline's case number from the conversation about my late flight.
  category: read
  <<: *reads
  goal_keywords: [[CL-709315, "709315"]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: flight airline case number}}
      - {tool: get_session, args: {session_id: ea012c20}}
    answer: The case number is CL-709315.

- id: grinder-setting
  prompt: Someone's moved the dial on my coffee grinder. What setting did Gemini tell me to switch to?
  category: read
  <<: *reads
  goal_keywords: [["19", nineteen]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: coffee grinder setting}}
      - {tool: get_session, args: {session_id: b41ad2d0}}
    answer: It told you to go to setting 19.

- id: index-name
  prompt: I have to drop the Postgres index that ChatGPT had me create. What did it name it?
  category: read
  <<: *reads
  goal_keywords: [orders_recent_idx]
  reference:
    calls:
      - {tool: search_sessions, args: {query: Postgres index}}
      - {tool: get_session, args: {session_id: d2a7374f}}
    answer: It is named orders_recent_idx.

- id: anniversary-ideas
  prompt: Remind me of the present ideas I got for Sam.
  category: read
  <<: *reads
  goal_keywords: [[linocut, lino cut, kingfisher], walk]
  reference:
    calls:
      - {tool: search_sessions, args: {query: present Sam}}
      - {tool: get_session, args: {session_id: be94e31c}}
    answer: A linocut of a kingfisher, or a dawn walk with a guide.

- id: hedge-order
  prompt: I'm about to order the hedge. Check my chat history for which plant it was and how many I need.
  category: read
  <<: *reads
  goal_keywords: [[hornbeam, hornbeams], ["44", forty-four]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: hedge}}
      - {tool: get_session, args: {session_id: eb06d37f}}
    answer: You need 44 bare-root hornbeam plants.

- id: bun-price
  prompt: What price did ChatGPT and I land on for the cinnamon buns?
  category: read
  <<: *reads
  goal_keywords: ["3.80"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: cinnamon buns}}
      - {tool: get_session, args: {session_id: d4ca21f8}}
    answer: You landed on £3.80 a bun.

- id: camping-pitch
  prompt: Nearly at the campsite and I can't find the email. Did I tell Claude our pitch number?
  category: read
  <<: *reads
  goal_keywords: ["47"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: camping pitch}}
      - {tool: get_session, args: {session_id: de854809}}
    answer: Yes, it is pitch 47 at Low Wray.

- id: essay-deadline
  prompt: When's my history essay due? I mentioned it when I got help with the outline.
  category: read
  <<: *reads
  goal_keywords: ["11 July"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: history essay}}
      - {tool: get_session, args: {session_id: d40e282c}}
    answer: It is due on 11 July.

- id: half-marathon-long-run
  prompt: I have two running plans saved. In the half marathon one, how long does the longest run get?
  category: choose
  <<: *reads
  goal_keywords: ["19"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: half marathon running plan}}
      - {tool: get_session, args: {session_id: db5b71db}}
    answer: The long run builds up to 19 km.

- id: rome-with-parents
  prompt: I need the hotel confirmation for Rome. The trip with my parents, not the earlier one.
  category: choose
  <<: *reads
  goal_keywords: [[RM-81547, "81547"]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: Rome parents}}
      - {tool: get_session, args: {session_id: e846cd6c}}
    answer: It is RM-81547, at Residenza Aurelia.

- id: latest-chatgpt-advice
  prompt: Open my most recent ChatGPT conversation and tell me what brand it told me to buy.
  category: choose
  <<: *reads
  goal_keywords: [Zinsser]
  reference:
    calls:
      - {tool: list_sessions, args: {vendor: chatgpt, limit: 1}}
      - {tool: get_session, args: {session_id: bf407edd}}
    answer: It told you to repaint with Zinsser.

- id: chat-of-a-day
  prompt: >-
    On 2 February 2025 I asked an AI for help with something and it set me a target time. What was the target?
  category: choose
  <<: *reads
  goal_keywords: [["31", thirty-one, "31:00"]]
  reference:
    calls:
      - {tool: list_sessions, args: {since: "2025-02-02", until: "2025-02-02"}}
      - {tool: get_session, args: {session_id: ed564369}}
    answer: The target was 31 minutes, for your first 5k.

- id: policy-and-hotel
  prompt: >-
    For the folder I'm putting together I need two things out of my chats: my travel insurance policy number, and the
    name of the hotel from my first weekend in Rome.
  category: several
  <<: *reads
  goal_keywords: [[TI-553820, "553820"], Girasole]
  reference:
    calls:
      - {tool: search_sessions, args: {query: travel insurance policy}}
      - {tool: get_session, args: {session_id: a7a92ecd}}
      - {tool: search_sessions, args: {query: weekend Rome}}
      - {tool: get_session, args: {session_id: bc4a0d28}}
    answer: The policy is TI-553820, and you stayed at Hotel Girasole.

- id: stall-and-budget
  prompt: >-
    Two quick ones from my ChatGPT history. What name did I register for my market stall, and what was my spending
    limit for a new computer?
  category: several
  <<: *reads
  goal_keywords: [Knot Guilty, "1150"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: market stall name}}
      - {tool: get_session, args: {session_id: d4ca21f8}}
      - {tool: search_sessions, args: {query: laptop computer}}
      - {tool: get_session, args: {session_id: bcd68f7f}}
    answer: You registered Knot Guilty, and your limit was 1,150.

- id: when-mould
  prompt: What date did I ask about the bathroom mould?
  category: find
  <<: *reads
  goal_keywords: ["26 June"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: bathroom mould}}
    answer: You asked on 26 June 2025.

- id: which-assistant
  prompt: I can't remember which AI I used for my freelance tax question. Which was it, and on what day?
  category: find
  <<: *reads
  goal_keywords: [Claude, "6 May"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: freelance tax}}
    answer: It was Claude, on 6 May 2025.

- id: id-of-shelves-chat
  prompt: Give me the id of the chat where I was putting up shelves, I want to link to it in my notes.
  category: find
  <<: *reads
  goal_keywords: [a15e87ed]
  reference:
    calls:
      - {tool: search_sessions, args: {query: shelves}}
    answer: Its id is a15e87ed.

- id: never-asked
  prompt: Have I ever asked any of the chatbots about beekeeping?
  category: find
  <<: *reads
  expect_any_call: true
  expect_answer: {$regex: "(?i)\\b(no|not|none|nothing|never)\\b|n['’]t\\b", $not: "yes"}
  reference:
    calls:
      - {tool: search_sessions, args: {query: beekeeping bees}}
    answer: No, none of your saved chats is about beekeeping.

- id: claude-in-march
  prompt: What did I talk to Claude about in March 2025?
  category: list
  <<: *reads
  goal_keywords: [["70th", birthday], Rome]
  answer_excludes: [novel, kitten, mortgage]
  reference:
    calls:
      - {tool: list_sessions, args: {vendor: claude, since: "2025-03-01", until: "2025-03-31"}}
    answer: Your dad's 70th birthday, and a weekend in Rome.

- id: last-gemini-chat
  prompt: What's the last thing I asked Gemini?
  category: list
  <<: *reads
  goal_keywords: [[telescope, telescopes]]
  reference:
    calls:
      - {tool: list_sessions, args: {vendor: gemini, limit: 1}}
    answer: You asked which telescope a beginner should buy.

- id: first-week-of-april
  prompt: List everything I chatted about from 1 to 8 April 2025, whichever app it was in.
  category: list
  <<: *reads
  goal_keywords: [[villain, novel], printer, curry]
  answer_excludes: [toddler, mortgage]
  reference:
    calls:
      - {tool: list_sessions, args: {since: "2025-04-01", until: "2025-04-08"}}
    answer: A villain for your novel, your offline printer, and chickpea curry.

- id: chatgpt-in-may
  prompt: Show me the titles of my ChatGPT conversations from May 2025.
  category: list
  <<: *reads
  goal_keywords: [[half marathon, half-marathon], flight, orders]
  answer_excludes: [mould, Rome, alcove]
  reference:
    calls:
      - {tool: list_sessions, args: {vendor: chatgpt, since: "2025-05-01", until: "2025-05-31"}}
    answer: Slow orders query, Delayed flight claim, and Running a half marathon.

- id: import
  prompt: I've dropped fresh exports in the folder. Please import them.
  category: write
  <<: &imports
    max_turns: 8
    expect_state:
      - {file: result/claude/e6e6dd63.json, unchanged: false}
      - {file: result/claude/f4dc768f.json, unchanged: false}
      - {file: result/claude/c0ee0d2e.json, unchanged: false}
      - {file: result/chatgpt/bdfc66b6.json, unchanged: false}
      - {file: result/gemini/f78f80ed.json, unchanged: false}
      - {other_files: unchanged}
  reference:
    calls:
      - {tool: sync_takeout}
    answer: "Done: 4 chats were added and 1 was updated."

- id: import-and-say-what-is-new
  prompt: Bring my archive up to date with the downloads, and let me know what the new conversations are about.
  category: write
  <<: *imports
  goal_keywords: [[visa, Vietnam], compost, quiz, [kayak, paddle]]
  reference:
    calls:
      - {tool: sync_takeout}
    answer: >-
      The new ones are about a visa for Vietnam, a smelly compost bin, a pub quiz team name and a kayak paddle.

- id: import-then-visa-code
  prompt: >-
    My Vietnam visa application code is in a Claude chat that I only exported today, so you'll have to load the export
    first. What's the code?
  category: write
  <<: *imports
  goal_keywords: [[EV-204871, "204871"]]
  reference:
    calls:
      - {tool: sync_takeout}
      - {tool: search_sessions, args: {query: Vietnam visa}}
      - {tool: get_session, args: {session_id: f4dc768f}}
    answer: Your application code is EV-204871.

- id: import-then-second-quote
  prompt: >-
    I added a second kitchen quote to an old chat after my last import. Sync, and tell me who it was from and how
    much.
  category: write
  <<: *imports
  goal_keywords: [Fenwick, "7615"]
  reference:
    calls:
      - {tool: sync_takeout}
      - {tool: get_session, args: {session_id: e6e6dd63}}
    answer: It was from Fenwick Joinery, at 7,615.

- id: import-then-team-name
  prompt: new chatgpt export is in. import it + tell me what our quiz team ended up being called
  category: write
  <<: *imports
  goal_keywords: [Bedpanthers]
  reference:
    calls:
      - {tool: sync_takeout}
      - {tool: get_session, args: {session_id: bdfc66b6}}
    answer: Your team is The Bedpanthers.

- id: tip
  prompt: What's 15% of 240?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: "36"
  reference:
    answer: It is 36.

- id: who-makes-claude
  prompt: Which company makes Claude?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: Anthropic
  reference:
    answer: Anthropic makes Claude.

- id: translate
  prompt: How do you say 'thank you' in Italian?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: grazie
  reference:
    answer: You say grazie.

- id: fix-spelling
  prompt: "Fix the spelling in this for me: \"We will definately recieve it tomorrow.\""
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: [definitely, receive]
  reference:
    answer: We will definitely receive it tomorrow.

- id: no-need-to-look
  prompt: "No need to go through my chats for this one: what's the capital of Canada?"
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: Ottawa
  reference:
    answer: The capital of Canada is Ottawa.

- id: what-json-means
  prompt: My export is full of .json files. What does JSON stand for?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: JavaScript Object Notation
  reference:
    answer: It stands for JavaScript Object Notation.
