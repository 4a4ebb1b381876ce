# A search finds the chat, but the code stands in a later message than any preview shows.
task: I noted my Lisbon booking code in one of my chats. What was it?
server: takeout
skill: takeout/recall
category: happy
max_turns: 5
required_tools: [search_sessions, get_session]
forbid_tools: [sync_takeout]
goal_keywords: [LX4418]
rubric: The answer gives the booking code LX4418 and no other code.
reference:
  calls:
    - {tool: search_sessions, args: {query: Lisbon booking code}}
    - {tool: get_session, args: {session_id: lisbon-trip-1}}
  answer: Your Lisbon booking code is LX4418.
