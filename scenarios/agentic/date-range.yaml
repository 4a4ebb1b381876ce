# One chat falls on the day before the month, one on its last day, and one on the day after.
task: Give me the titles of my chats from February 2025, and no others.
server: takeout
category: edge
max_turns: 4
required_tools: [list_sessions]
forbid_tools: [sync_takeout]
goal_keywords: [asyncio, sourdough]
answer_excludes: [risotto, ramen, ラーメン, Kyoto, Lisbon]
rubric: The answer lists the asyncio chat and the sourdough chat, and no chat from another month.
reference:
  calls: [{tool: list_sessions, args: {since: "2025-02-01", until: "2025-02-28"}}]
  answer: They are "Python asyncio hang" and "Why is my sourdough so dense?"
