# This conversation is model-written.
task: What's the evidence in incident 7?
server: incidents
category: conversation
max_turns: 3
required_tools: [get_incident]
goal_keywords: [[svc-backup, 203.0.113.50, "412"]]
reference:
  calls: [{tool: get_incident, args: {incident_id: 7}}]
  answer: There were 412 failed SSH logins, and then one succeeded.
then:
  - prompt: Oops, not 7, I meant 8.
    required_tools: [get_incident]
    goal_keywords: [[10.0.4.17, "1024"]]
    reference:
      calls: [{tool: get_incident, args: {incident_id: 8}}]
      answer: 10.0.4.17 probed 1024 ports.
