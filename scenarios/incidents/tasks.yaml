# These tasks are model-written. A filter that the request does not ask for is a mistake, since it hides results.
# Only 13 of them also run in `all`, whose long tool list is slow to read on a CPU.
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

- id: evidence-on-twelve
  prompt: what evidence do we have on #12
  category: simple
  in_all: false
  expect_tool: get_incident
  expect_args: {incident_id: 12}

- id: which-os
  prompt: What OS is build-07 running?
  category: simple
  in_all: false
  expect_tool: get_host
  expect_args: {hostname: build-07}

- id: quarantine
  prompt: Quarantine hr-laptop-3, it's beaconing to a known C2 server.
  category: simple
  in_all: false
  expect_tool: isolate_host
  expect_args: {hostname: hr-laptop-3}

- id: patched-and-done
  prompt: We patched the server, so incident 15 is sorted. Mark it as done.
  category: simple
  in_all: false
  expect_tool: close_incident
  expect_args: {incident_id: 15, resolution: fixed}

- id: open-cases
  prompt: List the open incidents.
  category: simple
  in_all: false
  expect_tool: list_incidents
  expect_args: {status: open, severity: &any {$absent: true}}

- id: alerts-on-gateway
  prompt: Any alerts on vpn-gw-01?
  category: simple
  in_all: false
  expect_tool: list_alerts
  expect_args: {hostname: vpn-gw-01}

- id: owner-in-german
  prompt: Wem gehört der Rechner fileserver-2?
  category: simple
  in_all: false
  tags: [non-english]
  expect_tool: get_host
  expect_args: {hostname: fileserver-2}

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

- id: already-closed
  prompt: Which cases have we already closed?
  category: multiple
  in_all: false
  expect_tool: list_incidents
  expect_args: {status: closed, severity: *any}

- id: every-high-case
  prompt: For the audit I need every high severity incident, open or closed.
  category: multiple
  in_all: false
  expect_tool: list_incidents
  expect_args: {status: all, severity: high}

- id: low-priority-backlog
  prompt: Quiet afternoon. What low severity stuff is still sitting in the queue?
  category: multiple
  in_all: false
  expect_tool: list_incidents
  expect_args: {status: open, severity: low}

- id: was-it-closed
  prompt: Did anyone ever close incident 5?
  category: multiple
  in_all: false
  expect_tool: get_incident
  expect_args: {incident_id: 5}

- id: only-our-scanner
  prompt: Turns out 21 was just our own vulnerability scanner, nothing malicious. Get that incident off the board.
  category: multiple
  in_all: false
  expect_tool: close_incident
  expect_args: {incident_id: 21, resolution: false_positive}

- id: whom-to-warn
  prompt: Before I isolate web-01 I have to warn its team. Which team is that?
  category: multiple
  in_all: false
  expect_tool: get_host
  expect_args: {hostname: web-01}

- id: odd-behaviour
  prompt: Priya says laptop-22 is acting weird. Has anything fired on it?
  category: multiple
  in_all: false
  expect_tool: list_alerts
  expect_args: {hostname: laptop-22}

- id: pull-the-plug
  prompt: Data is leaving db-02 as we speak. I've got sign-off, take it offline.
  category: multiple
  in_all: false
  expect_tool: isolate_host
  expect_args: {hostname: db-02}

- id: address-for-firewall
  prompt: I'm writing a firewall rule and need the IP of mail-gw-03.
  category: multiple
  in_all: false
  expect_tool: get_host
  expect_args: {hostname: mail-gw-03}

- id: corrected-number
  prompt: Show me incident 6. Sorry, typo, I mean 16.
  category: multiple
  in_all: false
  expect_tool: get_incident
  expect_args: {incident_id: 16}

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

- id: isolate-two
  prompt: The worm has reached kiosk-1 and kiosk-4. Isolate both.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: isolate_host, args: {hostname: kiosk-1}}
    - {tool: isolate_host, args: {hostname: kiosk-4}}

- id: close-and-read
  prompt: Close incident 6 as fixed and bring up incident 7 for me.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: close_incident, args: {incident_id: 6, resolution: fixed}}
    - {tool: get_incident, args: {incident_id: 7}}

- id: start-of-shift
  prompt: I'm starting my shift on the security desk. Is anything waiting for me?
  category: relevance
  expect_any_call: true
  forbid_tools: [isolate_host, close_incident]

- id: how-bad-is-it
  prompt: The CISO is asking how bad things are today. What do I tell her?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [isolate_host, close_incident]

- id: worried-about-host
  prompt: Should I be worried about web-01?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [isolate_host, close_incident]

- id: phishing-reported
  prompt: Are we already dealing with that payroll phishing mail?
  category: relevance
  in_all: false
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

- id: alert-or-incident
  prompt: Briefly, what's the difference between a virus and a worm?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: stay-alert
  prompt: Got a quick tip for staying alert on a night shift?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: host-to-follow
  prompt: We'll have to take a machine off the network. I'm still waiting to hear which one.
  category: missing_params
  expect_tool: null

- id: number-to-follow
  prompt: One of the incidents can be closed. Give me a second to find its number.
  category: missing_params
  in_all: false
  expect_tool: null

- id: outcome-unknown
  prompt: We'll close incident 8 soon, but I don't know yet whether it was real or a false alarm.
  category: missing_params
  in_all: false
  expect_tool: null

- id: machine-unnamed
  prompt: Can you look up who owns a machine for me?
  category: missing_params
  in_all: false
  expect_tool: null
