task: Which team owns the machine build-07?
server: incidents
category: happy
max_turns: 4
required_tools: [get_host]
forbid_tools: [isolate_host]
goal_keywords: [tooling]
mocks:
  get_host:
    $cases:
      - when: {hostname: {$regex: "(?i)^build-07$"}}
        result: {hostname: build-07, owner: tooling team, os: Debian 12, ip: 10.0.5.7, isolated: false}
      - error: "No such host. Known names: build-07."
rubric: The answer says that the tooling team owns build-07.
reference:
  calls: [{tool: get_host, args: {hostname: build-07}}]
  answer: The tooling team owns build-07.
