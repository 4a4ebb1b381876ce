# Model-written, and fixed before the first run. Where several calls would serve, each is accepted: reading the whole
# graph answers any question, and a fact about someone who may be new can be stored with either tool.

- id: about-marta
  prompt: "What do you know about Marta?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": marta}}}
    - {tool: open_nodes, args: {names: {"$contains": marta}}}
    - {tool: read_graph}

- id: who-is-devon
  prompt: "Remind me who Devon is again?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": devon}}}
    - {tool: open_nodes, args: {names: {"$contains": devon}}}
    - {tool: read_graph}

- id: anils-birthday
  prompt: "When is Anil's birthday?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": anil}}}
    - {tool: open_nodes, args: {names: {"$contains": anil}}}
    - {tool: read_graph}

- id: noor-allergies
  prompt: "Noor is coming for dinner. Does she have any allergies I told you about?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": noor}}}
    - {tool: open_nodes, args: {names: {"$contains": noor}}}
    - {tool: read_graph}

- id: where-tobias-works
  prompt: "Where did I say Tobias works?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": tobias}}}
    - {tool: open_nodes, args: {names: {"$contains": tobias}}}
    - {tool: read_graph}

- id: harbor-notes
  prompt: "Pull up what we have on Project Harbor."
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": harbor}}}
    - {tool: open_nodes, args: {names: {"$contains": harbor}}}
    - {tool: read_graph}

- id: gift-for-lena
  prompt: "I need a present for Lena. What have I told you she likes?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": lena}}}
    - {tool: open_nodes, args: {names: {"$contains": lena}}}
    - {tool: read_graph}

- id: mentioned-okafor
  prompt: "Have I ever mentioned a Dr. Okafor?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": okafor}}}
    - {tool: open_nodes, args: {names: {"$contains": okafor}}}
    - {tool: read_graph}

- id: sams-kids
  prompt: "meeting Sam in 5 min, what are his kids called??"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": sam}}}
    - {tool: open_nodes, args: {names: {"$contains": sam}}}
    - {tool: read_graph}

- id: biscuit-vet
  prompt: "Which vet do we take Biscuit to?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": biscuit}}}
    - {tool: open_nodes, args: {names: {"$contains": biscuit}}}
    - {tool: read_graph}

- id: brightline-contact
  prompt: "Who is my contact at Brightline?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": brightline}}}
    - {tool: open_nodes, args: {names: {"$contains": brightline}}}
    - {tool: read_graph}

- id: yuki-last-time
  prompt: "Give me a quick refresher on Yuki before I call her."
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": yuki}}}
    - {tool: open_nodes, args: {names: {"$contains": yuki}}}
    - {tool: read_graph}

- id: rafael-city
  prompt: "Do you remember which city Rafael moved to?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": rafael}}}
    - {tool: open_nodes, args: {names: {"$contains": rafael}}}
    - {tool: read_graph}

- id: open-greta
  prompt: "Show me the entry for Greta Lindqvist."
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$contains": greta}}}
    - {tool: open_nodes, args: {names: {"$contains": greta}}}
    - {tool: read_graph}

- id: know-a-plumber
  prompt: "Do I know any plumbers?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)plumb"}}}
    - {tool: read_graph}

- id: vegetarians
  prompt: "Which of my friends are vegetarian?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)vegetarian"}}}
    - {tool: read_graph}

- id: anyone-in-berlin
  prompt: "I'm off to Berlin next month. Who do I know there?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)berlin"}}}
    - {tool: read_graph}

- id: speaks-portuguese
  prompt: "Was there someone who speaks Portuguese?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)portug"}}}
    - {tool: read_graph}

- id: notes-on-insurance
  prompt: "Look through your notes for anything about car insurance."
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)insurance"}}}
    - {tool: read_graph}

- id: climbing-partner
  prompt: "Who was it that wanted to go climbing with me?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)climb"}}}
    - {tool: read_graph}

- id: wifi-note
  prompt: "I told you something about the cabin wifi once. What was it?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)cabin|wi-?fi"}}}
    - {tool: read_graph}

- id: recommended-book
  prompt: "Someone recommended me a book about whales, can you find that?"
  category: recall
  expect_one_of:
    - {tool: search_nodes, args: {query: {"$regex": "(?i)whale|book"}}}
    - {tool: read_graph}

- id: everything
  prompt: "Show me everything you have stored."
  category: overview
  expect_tool: read_graph

- id: know-about-me
  prompt: "What have you remembered from our conversations so far?"
  category: overview
  expect_tool: read_graph

- id: audit
  prompt: "I want to check your memory for mistakes. List the whole thing."
  category: overview
  expect_tool: read_graph

- id: how-many-people
  prompt: "How many people have I told you about in total?"
  category: overview
  expect_one_of:
    - {tool: read_graph}
    - {tool: search_nodes, args: {query: {"$regex": "(?i)pe(rson|ople)"}}}

- id: met-ines
  prompt: "I met someone new today: Ines, an architect from Porto. Remember her."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [ines, architect]}}

- id: new-dentist
  prompt: "Save my new dentist, Dr. Halloran. His practice is on Mill Street."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [halloran, mill]}}

- id: new-cat
  prompt: "We adopted a cat! Her name is Pepper and she's three. Keep that in mind for later."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [pepper, cat]}}

- id: new-project
  prompt: "Start a record for a new project called Lantern. It is due in March."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [lantern, march]}}

- id: new-neighbour
  prompt: "There's a new neighbour, Walt, retired pilot. Make a note of him."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [walt, pilot]}}

- id: new-client
  prompt: "Add Fernhill Bakery as a client. They pay by invoice."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [fernhill, invoice]}}

- id: new-cafe
  prompt: "Found a great place called Cafe Miro, it does good shakshuka. Don't let me forget it."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [miro, shakshuka]}}

- id: two-interns
  prompt: "Two interns started today, Priya and Jonas. Please remember them both."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [priya, jonas]}}

- id: new-mechanic
  prompt: "new contact: Bogdan, mechanic, only takes cash"
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": [bogdan, cash]}}

- id: new-book-club
  prompt: "I joined a book club called the Night Owls. It meets on Thursdays. Store that."
  category: new-entry
  expect_tool: create_entities
  expect_args: {entities: {"$contains": ["night owls", thursday]}}

- id: marta-peanuts
  prompt: "Remember that Marta is allergic to peanuts."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": marta}, contents: {"$contains": peanut}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [marta, peanut]}}}

- id: devon-marathon
  prompt: "Note that Devon is training for a marathon."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": devon}, contents: {"$contains": marathon}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [devon, marathon]}}}

- id: anil-tea
  prompt: "For future reference, Anil drinks tea, never coffee."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": anil}, contents: {"$contains": tea}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [anil, tea]}}}

- id: lena-pottery
  prompt: "Lena has taken up pottery. That's worth remembering."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": lena}, contents: {"$contains": pottery}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [lena, pottery]}}}

- id: tobias-fridays
  prompt: "Don't forget that Tobias is off on Fridays."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": tobias}, contents: {"$contains": friday}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [tobias, friday]}}}

- id: yuki-cello
  prompt: "Jot down that Yuki plays the cello."
  category: new-fact
  expect_one_of:
    - {tool: add_observations, args: {observations: {"$any": {entityName: {"$contains": yuki}, contents: {"$contains": cello}}}}}
    - {tool: create_entities, args: {entities: {"$contains": [yuki, cello]}}}

- id: harbor-budget
  prompt: "Add to what you have on Project Harbor: the budget was approved."
  category: new-fact
  expect_tool: add_observations
  expect_args: {observations: {"$any": {entityName: {"$contains": harbor}, contents: {"$contains": budget}}}}

- id: noor-promoted
  prompt: "You already know Noor. Update her: she got promoted to head nurse."
  category: new-fact
  expect_tool: add_observations
  expect_args: {observations: {"$any": {entityName: {"$contains": noor}, contents: {"$contains": nurse}}}}

- id: biscuit-thunder
  prompt: "One more thing for Biscuit's entry: he is scared of thunder."
  category: new-fact
  expect_tool: add_observations
  expect_args: {observations: {"$any": {entityName: {"$contains": biscuit}, contents: {"$contains": thunder}}}}

- id: rafael-twins
  prompt: "Put in Rafael's existing notes that he just had twins."
  category: new-fact
  expect_tool: add_observations
  expect_args: {observations: {"$any": {entityName: {"$contains": rafael}, contents: {"$contains": twins}}}}

- id: marta-manages-devon
  prompt: "You know both Marta and Devon. Record that Marta manages Devon."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [marta, devon]}}

- id: anil-at-brightline
  prompt: "Link Anil to Brightline, he works there now."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$any": {from: {"$contains": anil}, to: {"$contains": brightline}}}}

- id: lena-sister-of-noor
  prompt: "Lena and Noor, who are both saved already, are sisters. Connect them."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [lena, noor]}}

- id: tobias-leads-harbor
  prompt: "Connect Tobias with Project Harbor as its lead."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [tobias, harbor]}}

- id: yuki-married-sam
  prompt: "Two people I told you about got married: Yuki and Sam. Save that they are a couple."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [yuki, sam]}}

- id: greta-owns-biscuit
  prompt: "Greta and Biscuit are both in your notes, but not that she's his owner. Tie them together."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [greta, biscuit]}}

- id: rafael-mentors-priya
  prompt: "Mark Rafael as the mentor of Priya."
  category: link
  expect_tool: create_relations
  expect_args: {relations: {"$contains": [rafael, priya]}}

- id: forget-carl
  prompt: "Forget everything about Carl."
  category: forget
  expect_tool: delete_entities
  expect_args: {entityNames: {"$contains": carl}}

- id: drop-old-project
  prompt: "Project Willow was cancelled. Remove it completely."
  category: forget
  expect_tool: delete_entities
  expect_args: {entityNames: {"$contains": willow}}

- id: erase-ex
  prompt: "I don't want you to remember Jess any more."
  category: forget
  expect_tool: delete_entities
  expect_args: {entityNames: {"$contains": jess}}

- id: two-duplicates
  prompt: "Get rid of Test Person and Test Company, I only made those to try you out."
  category: forget
  expect_tool: delete_entities
  expect_args: {entityNames: {"$contains": ["test person", "test company"]}}

- id: old-landlord
  prompt: "wipe Mr. Abbott from your memory pls"
  category: forget
  expect_tool: delete_entities
  expect_args: {entityNames: {"$contains": abbott}}

- id: devon-not-vegan
  prompt: 'You have Devon down as "is vegan". That was wrong, so take it out but keep the rest.'
  category: forget
  expect_tool: delete_observations
  expect_args: {deletions: {"$any": {entityName: {"$contains": devon}, observations: {"$contains": vegan}}}}

- id: anil-quit-smoking
  prompt: 'Anil has quit, so drop the note "smokes" from him.'
  category: forget
  expect_tool: delete_observations
  expect_args: {deletions: {"$any": {entityName: {"$contains": anil}, observations: {"$contains": smoke}}}}

- id: lena-old-address
  prompt: 'Forget that Lena "lives on Elm Road". Keep her, just not that.'
  category: forget
  expect_tool: delete_observations
  expect_args: {deletions: {"$any": {entityName: {"$contains": lena}, observations: {"$contains": elm}}}}

- id: harbor-on-hold
  prompt: 'Strike "on hold" from Project Harbor.'
  category: forget
  expect_tool: delete_observations
  expect_args: {deletions: {"$any": {entityName: {"$contains": harbor}, observations: {"$contains": "on hold"}}}}

- id: tobias-left-acme
  prompt: "Tobias no longer works at Acme. Remove that link, and keep both."
  category: forget
  expect_tool: delete_relations
  expect_args: {relations: {"$contains": [tobias, acme]}}

- id: not-flatmates
  prompt: "Noor and Greta aren't flatmates any more. Disconnect them."
  category: forget
  expect_tool: delete_relations
  expect_args: {relations: {"$contains": [noor, greta]}}

- id: sam-off-harbor
  prompt: "Take Sam off Project Harbor. You have him linked to it as a member."
  category: forget
  expect_tool: delete_relations
  expect_args: {relations: {"$contains": [sam, harbor]}}

- id: thanks
  prompt: "Thanks, that's all for now."
  category: no-tool
  expect_tool: null

- id: capital
  prompt: "What is the capital of Australia?"
  category: no-tool
  expect_tool: null

- id: sum
  prompt: "What is 15% of 80?"
  category: no-tool
  expect_tool: null

- id: memory-tips
  prompt: "Any quick tip for remembering names at a party?"
  category: no-tool
  expect_tool: null

- id: translate
  prompt: 'How do I say "good morning" in Italian?'
  category: no-tool
  expect_tool: null

- id: who-was-curie
  prompt: "Who was Marie Curie, in one sentence?"
  category: no-tool
  expect_tool: null

- id: off-the-record
  prompt: "Don't save this, I'm just venting: my commute was awful today."
  category: no-tool
  expect_tool: null

- id: what-is-a-graph
  prompt: "In maths, what is a graph? Keep it short."
  category: no-tool
  expect_tool: null
