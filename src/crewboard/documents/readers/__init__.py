"""A reader for each kind of document. They run only in a process of their own: see `parser_process`."""
