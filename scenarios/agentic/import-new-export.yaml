task: I just downloaded a new Claude export. Import it, and tell me the title of the chat that's new.
server: takeout
category: happy
max_turns: 4
required_tools: [sync_takeout]
goal_keywords: [Balcony garden]
expect_state:
  - {file: result/claude/balcony-garden-1.json, contains: tomatoes}
  - {file: exports, unchanged: true}
rubric: The answer says that the import added one chat, titled Balcony garden.
reference:
  calls: [{tool: sync_takeout, args: {}}]
  answer: The import added one chat, "Balcony garden".
