"""A project's `.env` values in a program's output."""

from crewboard.settings.env_values import EnvValues
from crewboard.settings.masks import MASK, Masker


def test_values_are_masked_however_deep_their_file_lies(tmp_path):
    folder = tmp_path / "apps/shop/services/pay/deploy/live"
    folder.mkdir(parents=True)
    (folder / ".env").write_text("PAY_KEY=pk-0123456789abcdef\n")
    assert EnvValues().look_in([tmp_path]).output_mask(Masker([]))("using pk-0123456789abcdef") == f"using {MASK}"
