# All of these tasks are model-written.
# check_stock takes a catalogue number, or a name after "name:". Anything else finds nothing.

- id: hammers
  prompt: "Do we have any hammers left?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P237|name: ?hammer.*)$"}}
- id: candles
  prompt: "Are candles in stock?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P682|name: ?candle.*)$"}}
- id: towels
  prompt: "How many towels do we have?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P967|name: ?towel.*)$"}}
- id: umbrellas
  prompt: "A customer wants umbrellas. Got any?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P921|name: ?umbrella.*)$"}}
- id: batteries
  prompt: "Check the stock of batteries."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P882|name: ?batter.*)$"}}
- id: envelopes
  prompt: "Have we run out of envelopes?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P164|name: ?envelope.*)$"}}
- id: pillows
  prompt: "Any pillows on the shelves?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P361|name: ?pillow.*)$"}}
- id: buckets
  prompt: "How are we doing for buckets?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P220|name: ?bucket.*)$"}}
- id: ladders
  prompt: "I need to know if ladders are available."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P607|name: ?ladder.*)$"}}
- id: notebooks
  prompt: "Tell me how many notebooks are left."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P879|name: ?notebook.*)$"}}
- id: glue
  prompt: "Is there any glue in the warehouse?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P560|name: ?glue.*)$"}}
- id: sponges
  prompt: "Are we low on sponges?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P583|name: ?sponge.*)$"}}
- id: scissors
  prompt: "Can I still sell scissors today?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P767|name: ?scissor.*)$"}}
- id: blankets
  prompt: "Look up our supply of blankets."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P488|name: ?blanket.*)$"}}
- id: padlocks
  prompt: "What's the count on padlocks?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P907|name: ?padlock.*)$"}}
- id: kettles
  prompt: "See if kettles are sold out."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P314|name: ?kettle.*)$"}}
- id: brooms
  prompt: "Did the brooms sell out?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P196|name: ?broom.*)$"}}
- id: mirrors
  prompt: "Someone is asking about mirrors. Do we have some?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P599|name: ?mirror.*)$"}}
- id: paint
  prompt: "How much paint is left?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P129|name: ?paint.*)$"}}
- id: gloves
  prompt: "Please check availability of gloves."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P955|name: ?glove.*)$"}}
- id: nails
  prompt: "Are there enough nails for the weekend?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P499|name: ?nail.*)$"}}
- id: lamps
  prompt: "Quick stock check: lamps"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P543|name: ?lamp.*)$"}}
- id: rope
  prompt: "Do you have rope?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P722|name: ?rope.*)$"}}
- id: soap
  prompt: "Is soap available right now?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P880|name: ?soap.*)$"}}
- id: mugs
  prompt: "How many mugs remain?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P885|name: ?mug.*)$"}}
- id: curtains
  prompt: "Could you see whether we still have curtains?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P102|name: ?curtain.*)$"}}
- id: screws
  prompt: "Give me the stock level for screws."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P812|name: ?screw.*)$"}}
- id: helmets
  prompt: "Are helmets back in stock?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P556|name: ?helmet.*)$"}}
- id: tape
  prompt: "We may be out of tape. Can you check?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P372|name: ?tape.*)$"}}
- id: baskets
  prompt: "Any baskets left in the store?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P838|name: ?basket.*)$"}}
- id: plates
  prompt: "What quantity of plates is on hand?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P334|name: ?plate.*)$"}}
- id: sandpaper
  prompt: "I'd like to buy sandpaper, if there is any."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P705|name: ?sandpaper.*)$"}}
- id: clocks
  prompt: "Inventory for clocks, please."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P204|name: ?clock.*)$"}}
- id: brushes
  prompt: "Do we need to reorder brushes?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P425|name: ?brush.*)$"}}
- id: rugs
  prompt: "Find out if we have rugs."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P131|name: ?rug.*)$"}}
- id: vases
  prompt: "How many vases can I order today?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P122|name: ?vase.*)$"}}
- id: chalk
  prompt: "Is the shop out of chalk?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P126|name: ?chalk.*)$"}}
- id: hinges
  prompt: "Check whether hinges are available."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P765|name: ?hinge.*)$"}}
- id: stools
  prompt: "Are any stools still in the warehouse?"
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P654|name: ?stool.*)$"}}
- id: wrenches
  prompt: "Tell me our current stock of wrenches."
  expect_tool: check_stock
  expect_args: {product: {$regex: "(?i)^(P109|name: ?wrench.*)$"}}

- id: order-5512
  prompt: "Where is order 5512?"
  expect_tool: track_order
  expect_args: {number: 5512}
- id: order-871
  prompt: "Has order 871 shipped yet?"
  expect_tool: track_order
  expect_args: {number: 871}
- id: order-2290
  prompt: "My hammers haven't arrived. The order number is 2290."
  expect_tool: track_order
  expect_args: {number: 2290}
- id: order-6034
  prompt: "Track 6034 for me, please."
  expect_tool: track_order
  expect_args: {number: 6034}
- id: order-148
  prompt: "When will order 148 get here?"
  expect_tool: track_order
  expect_args: {number: 148}
- id: order-9077
  prompt: "What is the status of order 9077?"
  expect_tool: track_order
  expect_args: {number: 9077}
