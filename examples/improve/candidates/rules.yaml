# Model-written, from how the tool behaves. Neither names a product that a task asks for.
- >-
  Check how many of a product the shop has. Give its catalogue number, or else its name with the prefix "name:".
- >-
  Check whether a product is in stock. Always write the product as "name:" followed by its name,
  for example {"product": "name:shovels"} or {"product": "name:teapots"}.
