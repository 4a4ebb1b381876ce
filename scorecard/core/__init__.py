"""Pure records and the functions over them: no file, clock or network."""
