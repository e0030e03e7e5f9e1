from tests.support.kernel import advance, board, start  # noqa: F401
