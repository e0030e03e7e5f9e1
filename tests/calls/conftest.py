from tests.support.kernel import board, no_writer  # noqa: F401
