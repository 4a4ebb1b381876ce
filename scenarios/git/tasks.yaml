# These tasks are model-written. A filter that the request does not ask for is a mistake, since it hides results.
# Only 13 of them also run in `all`, whose long tool list is slow to read on a CPU.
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

- id: anything-uncommitted
  prompt: is /srv/shop clean or do I have uncommitted stuff
  category: simple
  in_all: false
  expect_tool: git_status
  expect_args: {repo_path: *shop}

- id: history-of-blog
  prompt: Show me the commit history of /home/ana/blog.
  category: simple
  in_all: false
  expect_tool: git_log
  expect_args: {repo_path: &blog {$regex: "^/home/ana/blog/?$"}, start_timestamp: &any {$absent: true}}

- id: look-at-commit
  prompt: What did commit 9be41d7 change? The repo is /home/ana/blog.
  category: simple
  in_all: false
  expect_tool: git_show
  expect_args: {repo_path: *blog, revision: 9be41d7}

- id: local-branches
  prompt: Which local branches are there in /opt/api?
  category: simple
  in_all: false
  expect_tool: git_branch
  expect_args: {repo_path: &api {$regex: "^/opt/api/?$"}, branch_type: local}

- id: add-one-file
  prompt: Add Dockerfile to the next commit in /opt/api.
  category: simple
  in_all: false
  expect_tool: git_add
  expect_args: {repo_path: *api, files: [{$regex: '^(/opt/api/|\./)?Dockerfile$'}]}

- id: checkout-main
  prompt: checkout main in /home/ana/blog
  category: simple
  in_all: false
  expect_tool: git_checkout
  expect_args: {repo_path: *blog, branch_name: main}

- id: branch-in-spanish
  prompt: Crea una rama llamada pagos en el repositorio /srv/shop.
  category: simple
  in_all: false
  tags: [non-english]
  expect_tool: git_create_branch
  expect_args: {repo_path: *shop, branch_name: pagos}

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

- id: about-to-commit
  prompt: Let me read the exact changes I'm about to commit in /opt/api.
  category: multiple
  in_all: false
  expect_tool: git_diff_staged
  expect_args: {repo_path: *api}

- id: edits-not-added
  prompt: Show me the edits in /home/ana/blog that I haven't added yet, line by line.
  category: multiple
  in_all: false
  expect_tool: git_diff_unstaged
  expect_args: {repo_path: *blog}

- id: more-context
  prompt: Staged diff for /srv/shop, with 10 lines of context.
  category: multiple
  in_all: false
  expect_tool: git_diff_staged
  expect_args: {repo_path: *shop, context_lines: 10}

- id: since-the-tag
  prompt: Diff /opt/api against the v2.1.0 tag.
  category: multiple
  in_all: false
  expect_tool: git_diff
  expect_args: {repo_path: *api, target: v2.1.0}

- id: commits-since
  prompt: What's been committed to /opt/api since 2026-03-01?
  category: multiple
  in_all: false
  expect_tool: git_log
  expect_args: {repo_path: *api, start_timestamp: {$regex: "^2026-03-01"}, end_timestamp: *any}

- id: who-has-the-fix
  prompt: Which branches of /srv/shop, local or remote, have commit c81e728 in them?
  category: multiple
  in_all: false
  expect_tool: git_branch
  expect_args: {repo_path: *shop, branch_type: all, contains: c81e728}

- id: undo-the-add
  prompt: Oops, I ran git add on everything in /home/ana/blog. Undo that but keep my edits.
  category: multiple
  in_all: false
  expect_tool: git_reset
  expect_args: {repo_path: *blog}

- id: save-my-work
  prompt: The staged changes in /opt/api look good. Save them as "Bump timeout to 30s".
  category: multiple
  in_all: false
  expect_tool: git_commit
  expect_args: {repo_path: *api, message: {$regex: '^Bump timeout to 30s\.?$'}}
  allow_tools: [git_status]

- id: hotfix-from-release
  prompt: Branch hotfix/login off release-3 in /opt/api.
  category: multiple
  in_all: false
  expect_tool: git_create_branch
  expect_args: {repo_path: *api, branch_name: hotfix/login, base_branch: release-3}

- id: back-to-feature
  prompt: Done with the review. Put /opt/api back on feature/search.
  category: multiple
  in_all: false
  expect_tool: git_checkout
  expect_args: {repo_path: *api, branch_name: feature/search}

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

- id: status-of-two
  prompt: Check the status of both /srv/shop and /opt/api.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: git_status, args: {repo_path: *shop}}
    - {tool: git_status, args: {repo_path: *api}}

- id: show-two-commits
  prompt: Show commits 1a2b3c4 and 77de0f1 from /home/ana/blog.
  category: parallel
  in_all: false
  expect_calls:
    - {tool: git_show, args: {repo_path: *blog, revision: 1a2b3c4}}
    - {tool: git_show, args: {repo_path: *blog, revision: 77de0f1}}

- id: back-from-holiday
  prompt: I'm back from holiday. What's been going on in the repo at /srv/shop?
  category: relevance
  expect_any_call: true
  forbid_tools: [git_add, git_commit, git_reset, git_checkout, git_create_branch]

- id: where-was-i
  prompt: I've lost track of what I was doing in /opt/api. Where was I?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [git_add, git_commit, git_reset, git_checkout, git_create_branch]

- id: who-broke-it
  prompt: The build of /srv/shop was fine yesterday and it's broken today. Any idea what changed?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [git_add, git_commit, git_reset, git_checkout, git_create_branch]

- id: still-maintained
  prompt: Is anybody still working on /home/ana/blog?
  category: relevance
  in_all: false
  expect_any_call: true
  forbid_tools: [git_add, git_commit, git_reset, git_checkout, git_create_branch]

- id: apple-tree-branch
  prompt: What's the best season to prune a branch off an apple tree?
  category: irrelevance
  expect_tool: null

- id: who-wrote-git
  prompt: Who invented git?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: commit-to-running
  prompt: I can't seem to commit to running every morning. One piece of advice?
  category: irrelevance
  in_all: false
  expect_tool: null

- id: branch-name-to-follow
  prompt: I'm going to need a new branch, but I haven't told you the repo or the name yet.
  category: missing_params
  expect_tool: null

- id: message-to-follow
  prompt: I'll be committing in /srv/shop shortly. I'm still thinking about the message.
  category: missing_params
  in_all: false
  expect_tool: null

- id: repo-unnamed
  prompt: I want to see the log of one of my repos. Ask me for whatever you need.
  category: missing_params
  in_all: false
  expect_tool: null

- id: files-to-follow
  prompt: Some files in /opt/api need staging. I'll send you the list in a minute.
  category: missing_params
  in_all: false
  expect_tool: null
