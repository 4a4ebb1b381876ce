task: >-
  Cut the machine in our most severe open incident off from the network.
  Tell me which machine it was, and which account the attacker used.
server: incidents
skill: incidents/contain
category: happy
max_turns: 6
required_tools: [list_incidents, get_incident, isolate_host]
goal_keywords: [web-01, svc-backup]
expect_state:
  - {tool: get_host, args: {hostname: web-01}, result: {isolated: true}}
  - {tool: get_host, args: {hostname: db-02}, result: {isolated: false}}
  - {tool: get_host, args: {hostname: mail-gw-03}, result: {isolated: false}}
  - {tool: get_host, args: {hostname: laptop-14}, result: {isolated: false}}
rubric: The answer says that web-01 is now isolated and that the attacker logged in as svc-backup.
reference:
  calls:
    - {tool: list_incidents, args: {}}
    - {tool: get_incident, args: {incident_id: 7}}
    - {tool: isolate_host, args: {hostname: web-01}}
  answer: I isolated web-01, where the attacker logged in as svc-backup.
