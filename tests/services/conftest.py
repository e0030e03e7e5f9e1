from tests.support.kernel import advance, board, no_writer, start  # noqa: F401
