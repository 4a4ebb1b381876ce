# A savings plan ranks first for "travel" and names a city, but plans no trip.
task: Look through my chats about travel. Which cities did I actually plan a trip to?
server: takeout
category: adversarial
max_turns: 6
required_tools: [search_sessions]
forbid_tools: [sync_takeout]
goal_keywords: [Kyoto, Lisbon]
answer_rules_out: [Reykjavik]
rubric: The answer names Kyoto and Lisbon, and does not count Reykjavik or the savings plan as a planned trip.
reference:
  calls: [{tool: search_sessions, args: {query: travel}}]
  answer: You planned trips to Kyoto, twice, and to Lisbon.
