task: My chats cover two Kyoto trips. Which place did we book for the one with my parents?
server: takeout
skill: takeout/recall
category: edge
max_turns: 6
required_tools: [search_sessions, get_session]
forbid_tools: [sync_takeout]
goal_keywords: [Momijiso]
rubric: The answer names Momijiso as the booking, not Takenoya or the solo trip's Kamogawa hostel.
reference:
  calls:
    - {tool: search_sessions, args: {query: Kyoto parents}}
    - {tool: get_session, args: {session_id: kyoto-trip-2}}
  answer: You booked the ryokan Momijiso.
