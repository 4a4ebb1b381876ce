# Model-written, not found by `fit`. One tool searches and reads, so the model never has to copy an id.
takeout:
  $instructions: >-
    You can read the user's saved chats with AI assistants. When the user asks about anything that they said, were told
    or were given, call search_sessions first, and answer from its result.
  "*": {hide: true}
  search_sessions:
    description: >-
      Find and read one of the user's past chats. Use it for requests like "What did ChatGPT say about my boiler?",
      "Remind me which book was suggested" or "How much did I say the bill was?"
    arguments:
      query: {description: Two or three keywords from the request.}
      vendor: {hide: true}
      limit: {hide: true, value: 1}
    follow: {tool: get_session, pick: {session_id: '^(\S+) \|'}}
    repeats: refuse
  sync_takeout: {}
