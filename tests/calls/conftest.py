from tests.support.kernel import board  # noqa: F401
