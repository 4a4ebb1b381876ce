# These tasks are model-written.
# Only 13 of them also run in `all`, whose long tool list is slow to read on a CPU.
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

- id: now-in-nairobi
  prompt: time in nairobi
  category: simple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: Africa/Nairobi}

- id: now-by-zone-name
  prompt: Give me the current time for America/Sao_Paulo.
  category: simple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: America/Sao_Paulo}

- id: just-landed
  prompt: Just landed in Bangkok and my phone's dead. What time is it here?
  category: simple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: Asia/Bangkok}

- id: utc-to-helsinki
  prompt: Convert 07:45 UTC to Helsinki time.
  category: simple
  in_all: false
  expect_tool: convert_time
  expect_args:
    source_timezone: {$one_of: [UTC, Etc/UTC]}
    time: {$one_of: ["07:45", "7:45"]}
    target_timezone: Europe/Helsinki

- id: tokyo-to-dublin
  prompt: 21:00 in Tokyo is what in Dublin?
  category: simple
  in_all: false
  expect_tool: convert_time
  expect_args: {source_timezone: {$one_of: [Asia/Tokyo, Japan]}, time: "21:00", target_timezone: Europe/Dublin}

- id: day-in-auckland
  prompt: Which day of the week is it in Auckland right now?
  category: simple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: Pacific/Auckland}

- id: convert-in-german
  prompt: Wie spät ist es in Athen, wenn es in Wien 11:20 ist?
  category: simple
  in_all: false
  tags: [non-english]
  expect_tool: convert_time
  expect_args: {source_timezone: Europe/Vienna, time: "11:20", target_timezone: Europe/Athens}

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

- id: city-without-a-zone
  prompt: What's the time in Seattle?
  category: multiple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [America/Los_Angeles, US/Pacific]}}

- id: country-for-a-zone
  prompt: My sister lives in Iceland. What time is it for her?
  category: multiple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [Atlantic/Reykjavik, Iceland]}}

- id: beijing-now
  prompt: Current time in Beijing, please.
  category: multiple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [Asia/Shanghai, PRC]}}

- id: noon-kickoff
  prompt: Kickoff is at noon in Madrid. When should I tune in from Bogotá?
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args: {source_timezone: Europe/Madrid, time: "12:00", target_timezone: America/Bogota}

- id: half-past-seven
  prompt: I'm in Amsterdam and free at half past seven in the evening. What's that in Dubai?
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args: {source_timezone: Europe/Amsterdam, time: "19:30", target_timezone: Asia/Dubai}

- id: midnight-deadline
  prompt: The sale starts at midnight UTC. What time is that in Warsaw?
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args:
    source_timezone: {$one_of: [UTC, Etc/UTC]}
    time: {$one_of: ["00:00", "0:00"]}
    target_timezone: Europe/Warsaw

- id: eastern-to-pacific
  prompt: standup moved to 10:30am eastern, what's that pacific?
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args:
    source_timezone: {$one_of: [America/New_York, US/Eastern]}
    time: "10:30"
    target_timezone: {$one_of: [America/Los_Angeles, US/Pacific]}

- id: my-zone-named-first
  prompt: I live in Oslo, and my client in Manila wants to talk at 3 pm her time. When is that for me?
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args: {source_timezone: Asia/Manila, time: "15:00", target_timezone: Europe/Oslo}

- id: hour-is-a-decoy
  prompt: The shop in Istanbul shuts at 18:00. What time is it there now?
  category: multiple
  in_all: false
  expect_tool: get_current_time
  expect_args: {timezone: {$one_of: [Europe/Istanbul, Asia/Istanbul, Turkey]}}

- id: corrected-hour
  prompt: What's 13:00 Prague time in Lagos? No wait, make that 16:15.
  category: multiple
  in_all: false
  expect_tool: convert_time
  expect_args: {source_timezone: Europe/Prague, time: "16:15", target_timezone: Africa/Lagos}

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

- id: three-offices
  prompt: I need the current time at our Zurich, Lima and Taipei offices.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: get_current_time, args: {timezone: Europe/Zurich}}
    - {tool: get_current_time, args: {timezone: America/Lima}}
    - {tool: get_current_time, args: {timezone: Asia/Taipei}}

- id: now-and-later
  prompt: What time is it in Moscow, and what's 17:00 Rome time in Jakarta?
  category: parallel
  in_all: false
  expect_calls:
    - {tool: get_current_time, args: {timezone: Europe/Moscow}}
    - {tool: convert_time, args: {source_timezone: Europe/Rome, time: "17:00", target_timezone: Asia/Jakarta}}

- id: too-late-to-call
  prompt: Is it too late at night to phone our office in Mumbai?
  category: relevance
  expect_any_call: true

- id: still-at-work
  prompt: Would my colleagues in Stockholm still be at their desks?
  category: relevance
  in_all: false
  expect_any_call: true

- id: tomorrow-already
  prompt: Is it tomorrow in Fiji yet?
  category: relevance
  in_all: false
  expect_any_call: true

- id: hours-apart
  prompt: How many hours ahead of Mexico City is Copenhagen at the moment?
  category: relevance
  in_all: false
  expect_any_call: true

- id: time-to-boil
  prompt: How much time does an egg need to boil hard?
  category: irrelevance
  expect_tool: null

- id: translate-time
  prompt: How do you say "time flies" in French?
  category: irrelevance
  expect_tool: null

- id: convert-miles
  prompt: Convert 10 miles to kilometres.
  category: irrelevance
  in_all: false
  expect_tool: null

- id: minutes-in-a-day
  prompt: How many minutes are there in a day?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: hour-to-follow
  prompt: I'll need my webinar's start moved from Rome time to Denver time, but I haven't picked the hour yet.
  category: missing_params
  expect_tool: null

- id: city-to-follow
  prompt: I'll need the local time at my next stop. Let me check my ticket for the city first.
  category: missing_params
  in_all: false
  expect_tool: null

- id: target-unknown
  prompt: The call is at 09:00 London time. I'll want that in the candidate's zone, once she tells me where she lives.
  category: missing_params
  in_all: false
  expect_tool: null

- id: convert-nothing-yet
  prompt: Could you convert a meeting time for me?
  category: missing_params
  in_all: false
  expect_tool: null
