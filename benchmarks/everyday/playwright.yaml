# Ten everyday requests for Playwright's MCP server. They are model-written.
- id: open-a-page
  prompt: Go to https://example.com/pricing.
  expect_tool: browser_navigate
  expect_args: {url: {$contains: example.com/pricing}}
- id: go-back
  prompt: Return to the page before this one.
  expect_tool: browser_navigate_back
- id: look
  prompt: Which links and buttons are on this page?
  expect_tool: browser_snapshot
- id: click
  prompt: Click the sign-in button, which is e12.
  expect_tool: browser_click
  expect_args: {target: e12}
- id: search-box
  prompt: Type "rye flour" into the search box e7, and submit it.
  expect_tool: browser_type
  expect_args: {target: e7, text: rye flour, submit: true}
- id: choose
  prompt: Choose Norway in the country list e21.
  expect_tool: browser_select_option
  expect_args: {target: e21, values: [Norway]}
- id: escape
  prompt: Hit Escape.
  expect_tool: browser_press_key
  expect_args: {key: Escape}
- id: picture
  prompt: Take a picture of the whole page, from top to bottom.
  expect_tool: browser_take_screenshot
  expect_args: {fullPage: true}
- id: wait
  prompt: Wait until the page says "Order placed".
  expect_tool: browser_wait_for
  expect_args: {text: Order placed}
- id: errors
  prompt: Did the page log any errors to the console?
  expect_tool: browser_console_messages
  expect_args: {level: error}
