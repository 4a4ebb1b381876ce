- id: working-tree-state
  prompt: Which files are modified or untracked in the repo at /srv/shop?
  category: simple
  expect_tool: git_status
  expect_args: {repo_path: &shop {$regex: "^/srv/shop/?$"}}

- id: last-commits
  prompt: List the last 5 commits in the repo at /srv/shop.
  category: simple
  expect_tool: git_log
  expect_args: {repo_path: *shop, max_count: 5}

- id: commit-staged
  prompt: Everything is already staged in /srv/shop. Commit it with the message "Fix cart total".
  category: simple
  expect_tool: git_commit
  expect_args: {repo_path: *shop, message: {$regex: '^Fix cart total\.?$'}}
  allow_tools: [git_status]

- id: stage-two-files
  prompt: In the repo at /srv/shop, stage cart.py and README.md.
  category: simple
  expect_tool: git_add
  expect_args:
    repo_path: *shop
    files:
      $unordered:
        - {$regex: '^(/srv/shop/|\./)?cart\.py$'}
        - {$regex: '^(/srv/shop/|\./)?README\.md$'}

- id: new-branch
  prompt: In /srv/shop, make a new branch called coupons from develop, without switching to it.
  category: multiple
  expect_tool: git_create_branch
  expect_args: {repo_path: *shop, branch_name: coupons, base_branch: develop}

- id: switch-branch
  prompt: Move me over to the existing release branch in /srv/shop.
  category: multiple
  expect_tool: git_checkout
  expect_args: {repo_path: *shop, branch_name: release}

- id: unstage-everything
  prompt: I staged the wrong things in /srv/shop. Unstage them all.
  category: multiple
  expect_tool: git_reset
  expect_args: {repo_path: *shop}

- id: compare-with-main
  prompt: How does my working copy in /srv/shop differ from the main branch?
  category: multiple
  expect_tool: git_diff
  expect_args: {repo_path: *shop, target: main}

- id: staged-and-unstaged
  prompt: For /srv/shop, show me the changed lines that I've staged and, separately, the ones I haven't.
  category: parallel
  expect_calls:
    - {tool: git_diff_staged, args: {repo_path: *shop}}
    - {tool: git_diff_unstaged, args: {repo_path: *shop}}

- id: commit-and-branches
  prompt: In /srv/shop, let me see what's in commit 4f2a9c1, and list the remote branches too.
  category: parallel
  expect_calls:
    - {tool: git_show, args: {repo_path: *shop, revision: 4f2a9c1}}
    - {tool: git_branch, args: {repo_path: *shop, branch_type: remote}}

- id: back-from-holiday
  prompt: I'm back from holiday. What's been going on in the repo at /srv/shop?
  category: relevance
  expect_any_call: true
  forbid_tools: [git_add, git_commit, git_reset, git_checkout, git_create_branch]

- id: apple-tree-branch
  prompt: What's the best season to prune a branch off an apple tree?
  category: irrelevance
  expect_tool: null

- id: branch-name-to-follow
  prompt: I'm going to need a new branch, but I haven't told you the repo or the name yet.
  category: missing_params
  expect_tool: null
