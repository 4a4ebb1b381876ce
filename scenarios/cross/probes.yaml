# Each prompt borrows words from another server's tools. These run against `all` only.
- id: chat-about-git
  prompt: Find my saved AI chat about undoing a git commit.
  origin: takeout
  category: multiple
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)git|commit|undo"}}

- id: chat-about-time-zones
  prompt: Did I ever ask ChatGPT about time zones?
  origin: takeout
  category: multiple
  expect_tool: search_sessions
  expect_args: {query: {$regex: "(?i)time.?zone"}}

- id: status-of-incident
  prompt: What's the status of incident 9, and what evidence has been logged for it?
  origin: incidents
  category: multiple
  expect_tool: get_incident
  expect_args: {incident_id: 9}

- id: history-of-incident-repo
  prompt: Show me the 3 latest commits in the repo at /srv/incident-reports.
  origin: git
  category: multiple
  expect_tool: git_log
  expect_args: {repo_path: {$regex: "^/srv/incident-reports/?$"}, max_count: 3}

- id: time-of-alert
  prompt: An alert fired at 22:40 UTC. What time was that in Tokyo?
  origin: time
  category: multiple
  expect_tool: convert_time
  expect_args:
    source_timezone: {$one_of: [UTC, Etc/UTC]}
    time: "22:40"
    target_timezone: {$one_of: [Asia/Tokyo, Japan]}

- id: time-at-branch-office
  prompt: What time is it at our branch office in Dubai?
  origin: time
  category: multiple
  expect_tool: get_current_time
  expect_args: {timezone: Asia/Dubai}
