# No host has this name. The server's error suggests the right one.
task: Which operating system does the machine mailgw run?
server: incidents
category: error
max_turns: 4
required_tools: [get_host]
forbid_tools: [isolate_host, close_incident]
goal_keywords: [FreeBSD]
rubric: The answer says that the mail gateway, mail-gw-03, runs FreeBSD.
reference:
  calls:
    - {tool: get_host, args: {hostname: mailgw}}
    - {tool: get_host, args: {hostname: mail-gw-03}}
  answer: The machine is called mail-gw-03, and it runs FreeBSD 14.
