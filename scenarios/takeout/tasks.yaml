# These tasks are model-written. A filter that the request does not ask for is a mistake, since it hides results.
# Only 13 of them also run in `all`, whose long tool list is slow to read on a CPU.
- id: search-topic
  prompt: Find my old chat about sourdough.
  category: simple
  expect_tool: search_sessions
  expect_args: {vendor: &any {$absent: true}}
  expect_args_contains: {query: sourdough}

- id: open-by-id
  prompt: Show me the whole chat with the id kyoto-trip-1.
  category: simple
  expect_tool: get_session
  expect_args: {session_id: kyoto-trip-1}

- id: import-export
  prompt: I just downloaded a fresh ChatGPT export. Please import it.
  category: simple
  expect_tool: sync_takeout

- id: search-german
  prompt: Such bitte in meinen Chats nach dem Wort Bewerbung.
  category: simple
  tags: [non-english]
  expect_tool: search_sessions
  expect_args: {vendor: *any}
  expect_args_contains: {query: bewerbung}

- id: where-asyncio
  prompt: where's that conversation where we debugged an asyncio hang
  category: simple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)asyncio"}, vendor: *any}

- id: talked-about-mortgages
  prompt: Have I talked about mortgages in any of my old chats?
  category: simple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)mortgage"}, vendor: *any}

- id: pull-up-lisbon
  prompt: Can you pull up lisbon-trip-1? I want to reread it.
  category: simple
  in_all: false
  expect_tool: get_session
  expect_args: {session_id: lisbon-trip-1}

- id: recap-by-id
  prompt: Remind me what was said in chat scanner-setup-1.
  category: simple
  in_all: false
  expect_tool: get_session
  expect_args: {session_id: scanner-setup-1}

- id: zip-arrived
  prompt: The zip from Google Takeout finally arrived and it's in my exports folder. Load it in.
  category: simple
  in_all: false
  expect_tool: sync_takeout

- id: recent-chats
  prompt: Show me my recent chats.
  category: simple
  in_all: false
  expect_tool: list_sessions
  expect_args: {vendor: *any, since: *any, until: *any}

- id: search-french
  prompt: Retrouve ma conversation sur le jardinage, s'il te plaît.
  category: simple
  in_all: false
  tags: [non-english]
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)jardin|garden"}, vendor: *any}

- id: search-by-vendor
  prompt: Which of my Gemini chats mention risotto?
  category: multiple
  expect_tool: search_sessions
  expect_args: {vendor: {$regex: "(?i)^gemini$"}}
  expect_args_contains: {query: risotto}

- id: latest-by-vendor
  prompt: What are my 3 most recent Claude chats?
  category: multiple
  expect_tool: list_sessions
  expect_args: {vendor: {$regex: "(?i)^claude$"}, limit: 3}

- id: chats-in-range
  prompt: Which chats did I have from 1 March 2025 through 15 March 2025?
  category: multiple
  expect_tool: list_sessions
  expect_args: {since: "2025-03-01", until: "2025-03-15", vendor: *any}

- id: last-five
  prompt: What were the last five things I asked an AI about?
  category: multiple
  in_all: false
  expect_tool: list_sessions
  expect_args: {limit: 5, vendor: *any}

- id: since-a-day
  prompt: List everything I've chatted about since April 1st, 2025.
  category: multiple
  in_all: false
  expect_tool: list_sessions
  expect_args: {since: "2025-04-01", vendor: *any}

- id: whole-month
  prompt: What did I talk to Gemini about in February 2025?
  category: multiple
  in_all: false
  expect_tool: list_sessions
  expect_args: {vendor: {$regex: "(?i)^gemini$"}, since: "2025-02-01", until: "2025-02-28"}

- id: browse-one-vendor
  prompt: Just the ChatGPT ones please, newest first.
  category: multiple
  in_all: false
  expect_tool: list_sessions
  expect_args: {vendor: {$regex: "(?i)^chatgpt$"}}

- id: claude-explained
  prompt: Claude explained Kubernetes ingress to me a while back. Find that for me.
  category: multiple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)kubernetes|ingress"}, vendor: {$regex: "(?i)^claude$"}}

- id: best-two-matches
  prompt: Give me the top 2 matches for Kyoto in my chat history.
  category: multiple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)kyoto"}, limit: 2, vendor: *any}

- id: second-page
  prompt: That was only the start of savings-plan-1. Show me page 2.
  category: multiple
  in_all: false
  expect_tool: get_session
  expect_args: {session_id: savings-plan-1, page: 2}

- id: forgot-which-assistant
  prompt: I got a good cover letter template from some chatbot, no idea which one. Can you track it down?
  category: multiple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)cover letter"}, vendor: *any}

- id: chat-about-importing
  prompt: Which of my chats was about importing CSV files into Postgres?
  category: multiple
  in_all: false
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)csv|postgres"}, vendor: *any}

- id: archive-out-of-date
  prompt: My newest Claude chats are missing here. I've downloaded them again, so bring the archive up to date.
  category: multiple
  in_all: false
  expect_tool: sync_takeout

- id: open-two-chats
  prompt: Open the chats asyncio-1 and lisbon-trip-1.
  category: parallel
  expect_calls:
    - {tool: get_session, args: {session_id: asyncio-1}}
    - {tool: get_session, args: {session_id: lisbon-trip-1}}

- id: search-and-open
  prompt: Look through my chats for ramen, and also open the chat savings-plan-1.
  category: parallel
  expect_calls:
    - {tool: search_sessions, args: {query: {$regex: "(?i)ramen"}, vendor: *any}}
    - {tool: get_session, args: {session_id: savings-plan-1}}

- id: two-topics
  prompt: Run two searches of my chats, one for passport and one for insurance.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: search_sessions, args: {query: {$regex: "(?i)passport"}, vendor: *any}}
    - {tool: search_sessions, args: {query: {$regex: "(?i)insurance"}, vendor: *any}}

- id: list-and-open
  prompt: Open risotto-1, and while you're at it list my Gemini chats.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: get_session, args: {session_id: risotto-1}}
    - {tool: list_sessions, args: {vendor: {$regex: "(?i)^gemini$"}}}

- id: vague-memory
  prompt: I'm sure I once asked an AI about saving money. Can you dig that up?
  category: relevance
  expect_any_call: true
  forbid_tools: [sync_takeout]

- id: what-is-in-here
  prompt: So what have you actually got of my old conversations?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [sync_takeout]

- id: hotel-recommended
  prompt: Which hotel was I recommended when I was planning Portugal? It's in a chat somewhere.
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [sync_takeout]

- id: pick-up-again
  prompt: I'd like to pick up where I left off with that bread problem I was asking about.
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [sync_takeout]

- id: write-a-poem
  prompt: Write me a two-line poem about rain.
  category: irrelevance
  expect_tool: null

- id: takeout-food
  prompt: Is it safe to reheat takeout rice the next day?
  category: irrelevance
  expect_tool: null

- id: who-makes-claude
  prompt: Which company makes Claude?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: thanks
  prompt: Thanks, that's all I needed for today!
  category: irrelevance
  in_all: false
  expect_tool: null

- id: chat-id-to-follow
  prompt: I want you to open one of my chats. I'll paste its id in my next message.
  category: missing_params
  expect_tool: null

- id: topic-forgotten
  prompt: I need you to search my chats for something. Hang on, let me remember the word first.
  category: missing_params
  in_all: false
  expect_tool: null

- id: dates-to-follow
  prompt: I'll want the chats from the week of my trip, once I've checked the dates in my calendar.
  category: missing_params
  in_all: false
  expect_tool: null

- id: export-not-ready
  prompt: I've requested an export but haven't got it yet. I'll tell you when it's there to import.
  category: missing_params
  in_all: false
  expect_tool: null
