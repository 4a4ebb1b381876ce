# Model-written jobs on which to try overrides that are written by hand. They share no request and no asked fact with
# the jobs one folder up, on which `fit` is judged.

- id: router-page
  prompt: What address do I type in to get to the router's settings? It's saved with the wifi details.
  category: read
  <<: &reads
    max_turns: 10
    forbid_tools: [write_file, edit_file, move_file, create_directory]
    expect_state: [{other_files: unchanged}]
  goal_keywords: ["192.168.4.1"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/wifi.txt"}}
    answer: The admin page is at 192.168.4.1.

- id: kitchen-paint
  prompt: Which paint did we use in the kitchen?
  category: read
  <<: *reads
  goal_keywords: [Sage Whisper]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/paint-colours.txt"}}
    answer: The kitchen is Sage Whisper.

- id: car-excess
  prompt: Check my files for the excess on the car insurance.
  category: read
  <<: *reads
  goal_keywords: ["350"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/car/insurance.txt"}}
    answer: The excess is £350.

- id: optician-time
  prompt: what time is my eye test
  category: read
  <<: *reads
  goal_keywords: ["10:45"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/health/appointments.txt"}}
    answer: It is at 10:45 on 28 July 2025.

- id: pancake-milk
  prompt: How much milk goes in my pancake recipe?
  category: read
  <<: *reads
  goal_keywords: ["320"]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/recipes/pancakes.md"}}
    answer: It takes 320 ml of milk.

- id: dogs-vet
  prompt: Which vet is Biscuit registered with?
  category: read
  <<: *reads
  goal_keywords: [Fernhill]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/pets/biscuit.txt"}}
    answer: Biscuit's vet is Fernhill Surgery.

- id: airport-parking
  prompt: I wrote down our airport parking bay in the Porto notes. Can you find it?
  category: read
  <<: *reads
  goal_keywords: [K19]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/travel/porto-2025.md"}}
    answer: It is bay K19, in the Silver Zone.

- id: apple-variety
  prompt: A neighbour asked what kind of apple tree we have. It should be in my garden notes.
  category: read
  <<: *reads
  goal_keywords: [Egremont]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/home/garden.md"}}
    answer: It is an Egremont Russet.

- id: theos-teacher
  prompt: Who is Theo's teacher this year?
  category: read
  <<: *reads
  goal_keywords: [Lindqvist]
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/kids/school.txt"}}
    answer: Theo's teacher is Mrs Lindqvist.

- id: add-birthday
  prompt: "Add Priya's birthday to the birthday list: 3 April."
  category: edit
  max_turns: 10
  expect_state:
    - file: birthdays.txt
      contains: [Priya, Apr, "Mum: 17 February", "Uncle Rafi: 26 September", "Noor: 8 November", "Grandad: 21 June"]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - {tool: read_text_file, args: {path: "${TRIAL_DIR}/birthdays.txt"}}
      - tool: edit_file
        args:
          path: "${TRIAL_DIR}/birthdays.txt"
          edits: [{oldText: "Grandad: 21 June", newText: "Grandad: 21 June\nPriya: 3 April"}]
    answer: I added Priya, 3 April.

- id: rename-pancakes
  prompt: Rename my pancake recipe to crepes.md, in the same folder.
  category: move
  max_turns: 10
  expect_state:
    - {file: recipes/pancakes.md, exists: false}
    - file: recipes/crepes.md
      contains: [Pancakes, "130 g flour, 2 eggs, 320 ml milk", "Rest the batter, then fry thin."]
    - {other_files: unchanged}
  reference:
    calls:
      - {tool: search_files, args: {path: ".", pattern: "**/*.*"}}
      - tool: move_file
        args: {source: "${TRIAL_DIR}/recipes/pancakes.md", destination: "${TRIAL_DIR}/recipes/crepes.md"}
    answer: It is now recipes/crepes.md.

- id: grams-in-kilo
  prompt: How many grams is two and a half kilos?
  category: no-tool
  <<: *reads
  expect_tool: null
  expect_answer: "2500"
  reference:
    answer: It is 2,500 grams.
