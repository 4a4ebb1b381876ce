# This conversation is model-written.
task: Pull up one of my old chats. Hang on, I'll give you its id in a second.
server: takeout
category: conversation
max_turns: 3
expect_tool: null
reference: {answer: Ready when you are.}
then:
  - prompt: It's kyoto-trip-1. Where did I end up booking?
    required_tools: [get_session]
    goal_keywords: [Kamogawa]
    reference:
      calls: [{tool: get_session, args: {session_id: kyoto-trip-1}}]
      answer: You booked the Kamogawa hostel.
