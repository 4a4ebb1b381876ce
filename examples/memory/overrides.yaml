memory:
  search_nodes:
    description: 'Search for nodes in the knowledge graph based on a query. Call it whenever the user says something like "When is Anil''s birthday?", "Do you remember which city Rafael moved to?", "meeting Sam in 5 min, what are his kids called??".'
  read_graph:
    description: 'Read the entire knowledge graph. Call it whenever the user says something like "How many people have I told you about in total?".'
  create_entities:
    description: 'Create multiple new entities in the knowledge graph. Call it whenever the user says something like "Add Fernhill Bakery as a client. They pay by invoice.".'
  add_observations:
    description: 'Add new observations to existing entities in the knowledge graph. Call it whenever the user says something like "Don''t forget that Tobias is off on Fridays.", "Remember that Marta is allergic to peanuts.", "Lena has taken up pottery. That''s worth remembering.".'
  delete_entities:
    description: 'Delete multiple entities and their associated relations from the knowledge graph. Call it whenever the user says something like "I don''t want you to remember Jess any more.".'
  delete_observations:
    description: 'Delete specific observations from entities in the knowledge graph. Call it whenever the user says something like "Strike \"on hold\" from Project Harbor.".'
  delete_relations:
    description: 'Delete multiple relations from the knowledge graph. Call it whenever the user says something like "Take Sam off Project Harbor. You have him linked to it as a member.".'
