# Ten everyday requests for Notion's MCP server. They are model-written.
- id: find-a-page
  prompt: Find my Notion page about onboarding.
  expect_tool: API-post-search
  expect_args: {query: {$contains: onboarding}}
- id: read-a-page
  prompt: Give me the text of page 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901 as Markdown.
  expect_tool: API-retrieve-page-markdown
  expect_args: {page_id: 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901}
- id: new-page
  prompt: Make a page called "Retro notes" under page 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901.
  expect_tool: API-post-page
- id: add-a-paragraph
  prompt: Add the paragraph "Moved to Friday" to the end of block 6b1e9d20-33af-4c58-8e07-5d9a2f61c4b3.
  expect_tool: API-patch-block-children
  expect_args: {block_id: 6b1e9d20-33af-4c58-8e07-5d9a2f61c4b3}
- id: bin-a-page
  prompt: Put page 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901 in the trash.
  expect_tool: API-patch-page
  expect_args: {page_id: 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901, in_trash: true}
- id: first-rows
  prompt: Show the first 5 rows of data source 93d7c2e8-51b0-4a9f-b6c4-7e80f1a35d62.
  expect_tool: API-query-data-source
  expect_args: {data_source_id: 93d7c2e8-51b0-4a9f-b6c4-7e80f1a35d62, page_size: 5}
- id: leave-a-comment
  prompt: Comment "Looks good to me" on page 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901.
  expect_tool: API-create-a-comment
- id: read-comments
  prompt: What have people commented on block 6b1e9d20-33af-4c58-8e07-5d9a2f61c4b3?
  expect_tool: API-retrieve-a-comment
  expect_args: {block_id: 6b1e9d20-33af-4c58-8e07-5d9a2f61c4b3}
- id: move-a-page
  prompt: Move page 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901 under page 4c8a7f15-e962-40d3-a5b8-29c6d0e7f843.
  expect_tool: API-move-page
  expect_args: {page_id: 1f0c5a52-7d34-4b6e-9a11-0c2de4b7a901}
- id: who-is-here
  prompt: Who is in our workspace?
  expect_tool: API-get-users
