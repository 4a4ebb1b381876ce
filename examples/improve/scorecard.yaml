# A shop whose check_stock has a poor description on purpose. See docs/reference/fit.md.
servers:
  shop: {tools: shop.json}
