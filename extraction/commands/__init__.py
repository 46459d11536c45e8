"""One module a command, each with `add_arguments` and `run`. Models are imported late, so --help is quick."""
