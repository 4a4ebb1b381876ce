- id: now-in-tokyo
  prompt: What time is it in Tokyo?
  category: simple
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [Asia/Tokyo, Japan]}}

- id: now-in-utc
  prompt: What's the time in UTC right now?
  category: simple
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [UTC, Etc/UTC]}}

- id: london-to-new-york
  prompt: When it's 14:30 in London, what time is it in New York?
  category: simple
  expect_tool: convert_time
  expect_args:
    source_timezone: Europe/London
    time: "14:30"
    target_timezone: {$one_of: [America/New_York, US/Eastern]}

- id: now-in-spanish
  prompt: ¿Qué hora es ahora en Madrid?
  category: simple
  tags: [non-english]
  expect_tool: get_current_time
  expect_args: {timezone: Europe/Madrid}

- id: afternoon-meeting
  prompt: Our meeting is at 4 pm Berlin time. When is that for the team in Singapore?
  category: multiple
  expect_tool: convert_time
  expect_args:
    source_timezone: Europe/Berlin
    time: "16:00"
    target_timezone: {$one_of: [Asia/Singapore, Singapore]}

- id: date-in-sydney
  prompt: What's today's date in Sydney, Australia?
  category: multiple
  expect_tool: get_current_time
  expect_args: {timezone: Australia/Sydney}

- id: target-named-first
  prompt: What will the clocks in Chicago show when it's 09:15 in Paris?
  category: multiple
  expect_tool: convert_time
  expect_args:
    source_timezone: Europe/Paris
    time: {$one_of: ["09:15", "9:15"]}
    target_timezone: {$one_of: [America/Chicago, US/Central]}

- id: now-in-two-cities
  prompt: What time is it now in Cairo, and in Toronto?
  category: parallel
  expect_calls:
    - {tool: get_current_time, args: {timezone: Africa/Cairo}}
    - {tool: get_current_time, args: {timezone: {$one_of: [America/Toronto, Canada/Eastern]}}}

- id: launch-in-two-cities
  prompt: We launch at 18:00 UTC. What is that in Seoul, and in Lisbon?
  category: parallel
  expect_calls:
    - tool: convert_time
      args: {source_timezone: {$one_of: [UTC, Etc/UTC]}, time: "18:00", target_timezone: Asia/Seoul}
    - tool: convert_time
      args: {source_timezone: {$one_of: [UTC, Etc/UTC]}, time: "18:00", target_timezone: Europe/Lisbon}

- id: too-late-to-call
  prompt: Is it too late at night to phone our office in Mumbai?
  category: relevance
  expect_any_call: true

- id: time-to-boil
  prompt: How much time does an egg need to boil hard?
  category: irrelevance
  expect_tool: null

- id: translate-time
  prompt: How do you say "time flies" in French?
  category: irrelevance
  expect_tool: null

- id: hour-to-follow
  prompt: I'll need my webinar's start moved from Rome time to Denver time, but I haven't picked the hour yet.
  category: missing_params
  expect_tool: null
