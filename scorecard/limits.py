"""Bounds on input, each far above real use. docs/reference/reliability.md lists them."""

MB = 1024 * 1024

FILE_BYTES = 16 * MB
CLIENT_CONFIG_BYTES = MB // 4  # JSON with comments is parsed in pure Python, and slowly
LOG_BYTES = 64 * MB  # a recording that `import log` reads
NESTING = 64
ALIAS_VALUES = 1_000_000
ALIAS_BYTES = 64 * MB
TOOLS = 1000
FRONT_MATTER = 20_000  # characters
SKILL_FILES = 1000
REPLY_BYTES = 16 * MB  # as streamed, where each token comes wrapped in about 250 bytes of JSON
REPLY_CALLS = 1000
RESULT_BYTES = 1 * MB
FOLLOWED_CALLS = 10  # after one call of a model
ENUM_VALUES = 200  # taken from a call
PICK_SECONDS = 1
REPEAT_SECONDS = 60  # for which `serve` remembers a call
LAG_SECONDS = 2  # that `serve` waits for a joined server, once another has answered
REQUEST_BYTES = 4 * MB  # to `serve --http`
SESSIONS = 32  # of `serve --http`, each with its own servers
IDLE_SECONDS = 30 * 60
UNSENT_MESSAGES = 1000  # for a client of `serve --http` that is not reading
RUNS = 1000
TURNS = 200
