# Ten everyday requests for GitHub's MCP server. They are model-written.
- id: report-a-bug
  prompt: File an issue in acme/storefront called "Cart total is wrong".
  expect_tool: create_issue
  expect_args: {owner: acme, repo: storefront, title: {$loose: Cart total is wrong}}
- id: open-bugs
  prompt: Which issues with the label bug are there in acme/storefront?
  expect_tool: list_issues
  expect_args: {owner: acme, repo: storefront, labels: [bug]}
- id: read-an-issue
  prompt: What does issue 42 in tidewater/atlas say?
  expect_tool: issue_read
  expect_args: {owner: tidewater, repo: atlas, issue_number: 42, method: get}
- id: reply
  prompt: Reply "Fixed in the next release" on issue 17 of acme/storefront.
  expect_tool: add_issue_comment
  expect_args: {owner: acme, repo: storefront, issue_number: 17, body: {$contains: Fixed in the next release}}
- id: closed-pull-requests
  prompt: Show me the closed pull requests of tidewater/atlas.
  expect_tool: list_pull_requests
  expect_args: {owner: tidewater, repo: atlas, state: closed}
- id: propose-a-change
  prompt: Open a pull request in acme/storefront from dark-mode into main, titled "Add dark mode".
  expect_tool: create_pull_request
  expect_args: {owner: acme, repo: storefront, head: dark-mode, base: main, title: {$loose: Add dark mode}}
- id: squash
  prompt: Squash and merge pull request 108 in acme/storefront.
  expect_tool: merge_pull_request
  expect_args: {owner: acme, repo: storefront, pullNumber: 108, merge_method: squash}
- id: read-a-file
  prompt: What is in CONTRIBUTING.md in tidewater/atlas?
  expect_tool: get_file_contents
  expect_args: {owner: tidewater, repo: atlas, path: {$regex: '^/?CONTRIBUTING\.md$'}}
- id: recent-work
  prompt: What has pnair committed to acme/storefront?
  expect_tool: list_commits
  expect_args: {owner: acme, repo: storefront, author: pnair}
- id: start-a-branch
  prompt: Start a branch hotfix-login off develop in acme/storefront.
  expect_tool: create_branch
  expect_args: {owner: acme, repo: storefront, branch: hotfix-login, from_branch: develop}
