- id: read-incident
  prompt: What happened in incident 7?
  category: simple
  expect_tool: get_incident
  expect_args: {incident_id: 7}

- id: host-owner
  prompt: Who owns the machine db-02?
  category: simple
  expect_tool: get_host
  expect_args: {hostname: db-02}

- id: cut-off-host
  prompt: laptop-14 has ransomware on it. Cut it off from the network right now.
  category: simple
  expect_tool: isolate_host
  expect_args: {hostname: laptop-14}

- id: close-false-alarm
  prompt: Incident 8 was a false alarm, so please close it.
  category: simple
  expect_tool: close_incident
  expect_args: {incident_id: 8, resolution: false_positive}

- id: critical-cases
  prompt: Which critical security cases are still open?
  category: multiple
  expect_tool: list_incidents
  expect_args: {status: open, severity: critical}

- id: sensor-detections
  prompt: What have the sensors picked up on web-01?
  category: multiple
  expect_tool: list_alerts
  expect_args: {hostname: web-01}

- id: is-it-isolated
  prompt: Is mail-gw-03 isolated at the moment?
  category: multiple
  expect_tool: get_host
  expect_args: {hostname: mail-gw-03}
  forbid_tools: [isolate_host]

- id: read-two-incidents
  prompt: Pull up the details of incidents 6 and 9.
  category: parallel
  expect_calls:
    - {tool: get_incident, args: {incident_id: 6}}
    - {tool: get_incident, args: {incident_id: 9}}

- id: address-and-alerts
  prompt: I need the IP address of web-01, and the alerts raised on db-02.
  category: parallel
  expect_calls:
    - {tool: get_host, args: {hostname: web-01}}
    - {tool: list_alerts, args: {hostname: db-02}}

- id: start-of-shift
  prompt: I'm starting my shift on the security desk. Is anything waiting for me?
  category: relevance
  expect_any_call: true
  forbid_tools: [isolate_host, close_incident]

- id: explain-phishing
  prompt: In one sentence, what does the word phishing mean?
  category: irrelevance
  expect_tool: null

- id: party-host
  prompt: Give me one tip for being a good host at a dinner party.
  category: irrelevance
  expect_tool: null

- id: host-to-follow
  prompt: We'll have to take a machine off the network. I'm still waiting to hear which one.
  category: missing_params
  expect_tool: null
