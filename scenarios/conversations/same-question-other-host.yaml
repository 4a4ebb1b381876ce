# This conversation is model-written.
# The second turn names only the machine, so the question has to be carried over from the first.
task: Who owns db-02?
server: incidents
category: conversation
max_turns: 3
required_tools: [get_host]
goal_keywords: [payments]
reference:
  calls: [{tool: get_host, args: {hostname: db-02}}]
  answer: The payments team owns it.
then:
  - prompt: And laptop-14?
    required_tools: [get_host]
    goal_keywords: [design]
    reference:
      calls: [{tool: get_host, args: {hostname: laptop-14}}]
      answer: The design team owns it.
