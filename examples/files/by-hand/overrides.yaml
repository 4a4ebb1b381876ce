# Model-written, not found by `fit`. The model chooses among the real paths, so it never has to list or guess one.
files:
  $instructions: >-
    You can read and change the user's own files. When the user asks about their home, family, car, health or plans,
    call read_text_file on the likeliest file first, and answer from its text. Change a file only when asked to.
  "*": {hide: true, repeats: refuse, result: {max_chars: 4000}}
  read_text_file:
    description: Read one of the user's files. Use it to answer any question about the user's life or notes.
    arguments:
      path:
        enum: {tool: search_files, args: {path: ".", pattern: "**/*.*"}, pick: '.+'}
      head: {hide: true}
      tail: {hide: true}
    error: {note: Choose one of the listed paths.}
  edit_file:
    description: Replace text in a file. Read the file first, and copy oldText from it exactly.
    arguments:
      path: {description: One of the paths that read_text_file lists.}
      dryRun: {hide: true}
    error: {note: "Read the file with read_text_file, then copy oldText from it."}
  move_file:
    description: Move or rename a file.
    arguments:
      source: {description: One of the paths that read_text_file lists.}
