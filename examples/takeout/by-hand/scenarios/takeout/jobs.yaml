# Model-written jobs on which to try overrides that are written by hand. They share no request and no asked fact with
# the jobs one folder up, on which `fit` is judged.

- id: rear-tyres
  prompt: What pressure do my back tyres need? I went through it with ChatGPT in the winter.
  category: read
  <<: &reads
    max_turns: 8
    forbid_tools: [sync_takeout]
    expect_state: [{other_files: unchanged}]
  goal_keywords: ["36"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: tyre pressure}}
      - {tool: get_session, args: {session_id: cdf400f7}}
    answer: The rear tyres need 36 psi.

- id: speech-toast
  prompt: Find the toast I was going to end Jonas's speech with.
  category: read
  <<: *reads
  goal_keywords: [wrong turns that end well]
  reference:
    calls:
      - {tool: search_sessions, args: {query: Jonas speech toast}}
      - {tool: get_session, args: {session_id: e07795fc}}
    answer: The toast was "To wrong turns that end well."

- id: monstera-watering
  prompt: how often was i told to water the monstera
  category: read
  <<: *reads
  goal_keywords: [["12", twelve]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: monstera water}}
      - {tool: get_session, args: {session_id: f7cca38e}}
    answer: Once every 12 days in winter.

- id: deposit-amount
  prompt: I'm filling in the dispute form. How much deposit did I say my old landlord was holding?
  category: read
  <<: *reads
  goal_keywords: ["1275"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: landlord deposit}}
      - {tool: get_session, args: {session_id: db8e28cd}}
    answer: He was holding £1,275.

- id: chess-opening
  prompt: Which chess opening did Gemini tell me to learn?
  category: read
  <<: *reads
  goal_keywords: [[Caro-Kann, Caro Kann]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: chess opening}}
      - {tool: get_session, args: {session_id: b9cec18f}}
    answer: It told you to learn the Caro-Kann.

- id: pizza-water
  prompt: Making pizza tonight. Look up how much water went in that dough recipe I was given.
  category: read
  <<: *reads
  goal_keywords: ["335"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: pizza dough}}
      - {tool: get_session, args: {session_id: cb9ad5d7}}
    answer: The recipe takes 335 g of water.

- id: wine-stain
  prompt: There's wine on the rug again! What did the AI say to use last time?
  category: read
  <<: *reads
  goal_keywords: [[glycerine, glycerin, glycerol]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: wine rug}}
      - {tool: get_session, args: {session_id: df7c3060}}
    answer: Work in glycerine, wait half an hour, and blot with cool water.

- id: printer-address
  prompt: Could you check my old chats for the IP address I gave the printer?
  category: read
  <<: *reads
  goal_keywords: ["192.168.1.74"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: printer address}}
      - {tool: get_session, args: {session_id: f91c560c}}
    answer: You gave it 192.168.1.74.

- id: piano-tuner
  prompt: I mentioned our piano tuner's name in a conversation once. Who was it?
  category: read
  <<: *reads
  goal_keywords: [[Roake, Anselm]]
  reference:
    calls:
      - {tool: search_sessions, args: {query: piano tuning}}
      - {tool: get_session, args: {session_id: bd17f557}}
    answer: His name is Anselm Roake.

- id: telescope
  prompt: Remind me which telescope was recommended to me.
  category: read
  <<: *reads
  goal_keywords: ["130P"]
  reference:
    calls:
      - {tool: search_sessions, args: {query: telescope}}
      - {tool: get_session, args: {session_id: a614b9bd}}
    answer: The Heritage 130P.

- id: import-then-paddle
  prompt: My Gemini download has finished. Pull it in, then tell me what paddle length it suggested.
  category: write
  <<: &imports
    max_turns: 8
    expect_state:
      - {file: result/claude/e6e6dd63.json, unchanged: false}
      - {file: result/claude/f4dc768f.json, unchanged: false}
      - {file: result/claude/c0ee0d2e.json, unchanged: false}
      - {file: result/chatgpt/bdfc66b6.json, unchanged: false}
      - {file: result/gemini/f78f80ed.json, unchanged: false}
      - {other_files: unchanged}
  goal_keywords: ["230"]
  reference:
    calls:
      - {tool: sync_takeout}
      - {tool: search_sessions, args: {query: paddle length}}
      - {tool: get_session, args: {session_id: f78f80ed}}
    answer: It suggested a paddle of 230 cm.

- id: days-in-leap-year
  prompt: How many days are there in a leap year?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: "366"
  reference:
    answer: A leap year has 366 days.
