import io
from base64 import b64decode

import pillow_heif
import pytest
from PIL import Image

from crewboard.agent.tool_results import CANNOT_SEE
from crewboard.documents import photos
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.profiles.models import ModelChoice
from tests.agent.test_tool_results import DONE, images
from tests.support import ollama
from tests.support.model import call, steps

LOOK = call("read_file", path="photo.JPG")


@pytest.fixture
def card(agent, tmp_path):
    """A card with a phone's photo, which is stored on its side: red on the left is red on top."""
    (tmp_path / "work").mkdir()
    photo = Image.new("RGB", (2400, 1800), "blue")
    photo.paste("red", (0, 0, 1200, 1800))
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.save(tmp_path / "work/photo.JPG", exif=exif)
    return agent.card(workspace=f"dir:{tmp_path / 'work'}")


def test_a_photo_reaches_the_model_upright_and_scaled_down(agent, card):
    [result] = agent.results(LOOK, card)
    [url] = images(agent.model.requests[-1])
    seen = Image.open(io.BytesIO(b64decode(url.partition(",")[2])))
    assert "1800 x 2400 pixels" in result
    assert seen.size == (948, 1264)
    assert seen.getpixel((900, 10))[0] > 200 > seen.getpixel((10, 1200))[0]


def test_a_profile_without_vision_is_told_what_to_do(agent, card, home):
    (home / "profiles/writer/profile.toml").write_text("vision = false")
    [result] = agent.results(LOOK, card)
    assert CANNOT_SEE in result
    assert not images(agent.model.requests[-1])


@pytest.mark.parametrize("sees", [True, False])
def test_ollama_says_whether_its_model_sees(agent, card, server, sees):
    server.script = ollama.as_ollama(steps(LOOK, DONE), capabilities=["tools", "vision"] if sees else ["tools"])
    agent.choice = ModelChoice("ollama", "qwen3:8b", server.url)
    agent.run(card=card)
    last = server.requests[-1]
    assert any(message.get("images") for message in last.messages) == sees
    assert (CANNOT_SEE in last.text) != sees


def test_a_long_screenshot_comes_in_legible_parts_on_white(tmp_path):
    Image.new("RGBA", (700, 4200)).save(tmp_path / "long.png")
    parts = [Image.open(io.BytesIO(part)) for part in photos.prepare(tmp_path / "long.png").parts]
    assert [part.width for part in parts] == [700] * 3
    assert parts[0].getpixel((0, 0)) == (255, 255, 255)


def test_an_iphones_heic_photo_is_read(tmp_path):
    pillow_heif.from_pillow(Image.new("RGB", (96, 64), "red")).save(tmp_path / "photo.heic")
    (part,) = photos.prepare(tmp_path / "photo.heic").parts
    image = Image.open(io.BytesIO(part))
    assert image.size == (96, 64)
    assert image.getpixel((48, 32)) == pytest.approx((255, 0, 0), abs=8)


def test_a_damaged_or_huge_image_is_refused(tmp_path):
    Image.new("1", (9000, 8000)).save(tmp_path / "huge.png")
    Image.new("RGB", (500, 500)).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:200])
    with pytest.raises(TooLarge, match="64 megapixels"):
        photos.prepare(tmp_path / "huge.png")
    with pytest.raises(Invalid, match="damaged"):
        photos.prepare(tmp_path / "cut.png")
