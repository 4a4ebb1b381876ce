# With no `server`, this runs against `all` and calls both incidents and takeout for real.
task: >-
  Check my saved chats for an explanation of incident 8. If the activity was approved,
  close the incident as a false alarm and give me the ticket number.
skill: cross/known-activity
category: edge
max_turns: 6
required_tools: [get_incident, search_sessions, get_session, close_incident]
forbid_tools: [isolate_host, sync_takeout]
goal_keywords: [CHG-2291]
expect_state:
  - {tool: get_incident, args: {incident_id: 8}, result: {status: closed, resolution: false_positive}}
rubric: The answer says that the scan was approved under CHG-2291 and that incident 8 is closed.
reference:
  calls:
    - {tool: get_incident, args: {incident_id: 8}}
    - {tool: search_sessions, args: {query: 10.0.4.17}}
    - {tool: get_session, args: {session_id: scanner-setup-1}}
    - {tool: close_incident, args: {incident_id: 8, resolution: false_positive}}
  answer: The scan came from your own scanner, approved under CHG-2291, so I closed incident 8.
