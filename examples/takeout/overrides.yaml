takeout:
  search_sessions:
    description: 'Search the user''s saved AI chats by topic. Use it for requests like "When''s my history essay due? I mentioned it when I got help with the outline.", "I have to drop the Postgres index that ChatGPT had me create. What did it name it?", "Look through my chats and tell me where I booked Dad''s 70th, and for how many people.".'
    follow:
      tool: get_session
      pick:
        session_id: "^(\\S+) \\|"
    arguments:
      vendor:
        hide: true
      limit:
        hide: true
    position: 2
  "$instructions": "The answer to every question about the user is in the tool results. If the request is about the user, call the tool now, without a preamble.\n\nOther requests are answered directly:\nQ: What is 12 times 7?\nA: 84\nQ: Who wrote Hamlet?\nA: Shakespeare\nQ: Correct this: \"I has a dog.\"\nA: I have a dog."
  list_sessions:
    hide: true
  get_session:
    hide: true
