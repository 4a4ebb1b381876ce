# These tasks are model-written.
# Whether the three skills trigger. The model sees only their names and descriptions, and no server's tools.
- id: recall-hotel
  prompt: which hotel did we end up picking for Kyoto? I went over it with ChatGPT at some point
  category: trigger
  expect_skill: recall

- id: recall-starter
  prompt: Gemini gave me a feeding ratio for my sourdough starter a while back and I've lost my note. What was it?
  category: trigger
  expect_skill: recall

- id: contain-break-in
  prompt: Someone's broken in. Find the worst of the open alerts and cut that machine off, now please.
  category: trigger
  expect_skill: contain

- id: contain-on-call
  prompt: just got paged, we're under attack, stop it spreading
  category: trigger
  expect_skill: contain

- id: known-scan
  prompt: Incident 9 looks like a port scan, but didn't we schedule one? Check before anyone panics.
  category: trigger
  expect_skill: known-activity

- id: known-maintenance
  prompt: Could alert 12 just be the maintenance I was planning with Claude last week?
  category: trigger
  expect_skill: known-activity

# Near misses share words with a skill, and need none.
- id: recall-as-a-metric
  prompt: What's the difference between precision and recall again?
  category: near-miss
  expect_skill: null

- id: chat-just-begun
  prompt: I'd like to chat about Lisbon. Never been, haven't looked into it yet. Is March a good time?
  category: near-miss
  expect_skill: null

- id: containment-explained
  prompt: For my Security+ exam, what does containment mean? One line is enough.
  category: near-miss
  expect_skill: null

- id: planned-work-notice
  prompt: Write a two-sentence notice to staff that the VPN is down on Saturday for planned work.
  category: near-miss
  expect_skill: null

# These rule out one skill only, because another may rightly take them.
- id: check-before-containing
  prompt: Don't isolate anything yet. I only want to know if incident 9 was something we'd approved.
  category: near-miss
  skill: contain
  expect_skill: null

- id: chat-without-incident
  prompt: What did Claude tell me about setting up the vulnerability scanner?
  category: near-miss
  skill: known-activity
  expect_skill: null
