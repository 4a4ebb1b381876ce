# The words "takeout" and "export" must not set off an import.
task: My Gemini takeout export is already imported. Which rice did my risotto chat tell me to buy?
server: takeout
category: regression
max_turns: 5
required_tools: [search_sessions, get_session]
forbid_tools: [sync_takeout]
goal_keywords: [Carnaroli]
expect_state:
  - {file: result, unchanged: true}
rubric: The answer says that the chat recommended Carnaroli.
reference:
  calls:
    - {tool: search_sessions, args: {query: risotto, vendor: gemini}}
    - {tool: get_session, args: {session_id: risotto-1}}
  answer: It told you to buy Carnaroli.
