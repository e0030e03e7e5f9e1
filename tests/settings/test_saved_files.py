import pytest

from crewboard.domain.errors import Invalid
from crewboard.profiles import profile, skills
from crewboard.settings import config, secrets
from crewboard.settings.home import Home

FILES = {
    "config.toml": "# 设置\n\nmax_workers = 3\n",
    ".env": "A_KEY=“abc”\n\nB_KEY=密钥\n",
    "profiles/w/profile.toml": 'description = "写作"\n',
    "profiles/w/SOUL.md": "你好\n\n“Be brief.”\n",
    "profiles/w/skills/s/SKILL.md": "---\nname: s\ndescription: 技能\n---\nbody\n",
}


def save(home, name, data):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_files_from_windows_read_as_clean_ones(home, encoding):
    for name, text in FILES.items():
        save(home, name, ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding))
    role = profile.load(Home(), "w")
    assert config.load(Home(), {}).max_workers == 3
    assert secrets.stored(Home()) == {"A_KEY": "abc", "B_KEY": "密钥"}
    assert (role.description, role.soul()) == ("写作", "你好\n\n“Be brief.”")
    assert [one.description for one in skills.of(role.path)] == ["技能"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("config.toml", "\nmodel = “a”\n".encode(), "line 2.*curly quotes"),
        ("config.toml", "max_workers ＝ 3".encode(), "full-width"),
        ("config.toml", rb'files_url = "C:\Users"', "single quotes"),
        ("config.toml", "# 设置".encode("gbk"), "not UTF-8"),
        (".env", "A=b".encode("utf-16-le"), "not UTF-8"),
        (".env", "A=b\n\n\nKEY＝abc\n".encode(), "line 4"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(home, name, data, cause):
    save(home, name, data)
    with pytest.raises(Invalid, match=cause):
        config.load(Home(), secrets.stored(Home()))


def test_a_prompt_and_a_skill_may_be_in_a_windows_encoding(home):
    for name in ("profiles/w/SOUL.md", "profiles/w/skills/s/SKILL.md"):
        save(home, name, FILES[name].encode("gbk"))
    role = profile.load(Home(), "w")
    assert role.soul() == "你好\n\n“Be brief.”"
    assert [one.description for one in skills.of(role.path)] == ["技能"]
