"""What reading one document may cost."""

SECONDS = 120
MEMORY_MEGABYTES = 2000
UNPACKED_MEGABYTES = 500  # of one part of an Office file
TEXT_CHARS = 100_000_000
FETCHED_CHARS = 3_000_000  # of what is at one web address
REFUSED = 3  # the exit code of a parser whose last line of errors says why
