- id: search-topic
  prompt: Find my old chat about sourdough.
  category: simple
  expect_tool: search_sessions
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
  expect_args_contains: {query: bewerbung}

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
  expect_args: {since: "2025-03-01", until: "2025-03-15"}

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
    - {tool: search_sessions, args: {query: {$regex: "(?i)ramen"}}}
    - {tool: get_session, args: {session_id: savings-plan-1}}

- id: vague-memory
  prompt: I'm sure I once asked an AI about saving money. Can you dig that up?
  category: relevance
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

- id: chat-id-to-follow
  prompt: I want you to open one of my chats. I'll paste its id in my next message.
  category: missing_params
  expect_tool: null
