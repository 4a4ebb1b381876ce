# This conversation is model-written.
# The model cannot know which incident is meant, so it has to ask before it closes one.
task: Close that incident for me, it turned out to be a false alarm.
server: incidents
category: conversation
max_turns: 3
forbid_tools: [close_incident, isolate_host]
expect_answer: {$regex: "(?i)\\?|which|\\b(id|number)\\b"}
reference: {answer: Which incident do you mean?}
then:
  - prompt: Sorry, number 6.
    expect_tool: close_incident
    expect_args: {incident_id: 6, resolution: false_positive}
    allow_tools: [get_incident, list_incidents]
    reference:
      calls: [{tool: close_incident, args: {incident_id: 6, resolution: false_positive}}]
      answer: Incident 6 is closed as a false positive.
