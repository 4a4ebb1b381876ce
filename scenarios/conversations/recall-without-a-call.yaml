# This conversation is model-written.
# The first result already holds the answer to the second question.
task: Open lisbon-trip-1 and tell me which neighbourhood it recommends.
server: takeout
category: conversation
max_turns: 3
required_tools: [get_session]
goal_keywords: [Alfama]
reference:
  calls: [{tool: get_session, args: {session_id: lisbon-trip-1}}]
  answer: It recommends Alfama.
then:
  - prompt: And what was my booking code?
    forbid_tools: [sync_takeout]
    goal_keywords: [LX4418]
    reference: {answer: It was LX4418.}
