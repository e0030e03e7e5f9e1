"""A lazy dataclass behaves as the standard one does, so each test runs on both."""

import copy
import dataclasses
import inspect

import msgspec
import pydantic
import pytest

from crewboard.domain import lazy_dataclasses
from crewboard.domain.serialization import plain


@pytest.fixture(params=[dataclasses, lazy_dataclasses], ids=["standard", "lazy"])
def module(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["dict", "slots"])
def note(module, request):
    @module.dataclass(slots=request.param)
    class Note:
        text: str
        stars: int = 0
        tags: list[str] = module.field(default_factory=list)

        def __post_init__(self):
            self.text = self.text.strip()

    return Note


def test_fields_are_given_by_place_or_name_and_each_gets_its_own_list(note):
    first, second = note(" a "), note("b", stars=2)
    first.tags.append("x")
    assert (first.text, first.stars, second.stars, second.tags) == ("a", 0, 2, [])
    assert list(inspect.signature(note).parameters) == ["text", "stars", "tags"]
    with pytest.raises(TypeError, match="text"):
        note()


def test_it_is_compared_and_shown_by_its_fields(note):
    assert note("a") != note("b")
    assert note("a") == copy.deepcopy(note("a"))
    assert repr(note("a")).endswith("Note(text='a', stars=0, tags=[])")
    with pytest.raises(TypeError, match="unhashable"):
        hash(note("a"))


@pytest.mark.parametrize(
    "as_dict",
    [plain, dataclasses.asdict, msgspec.to_builtins, lambda one: pydantic.TypeAdapter(type(one)).dump_python(one)],
)
def test_any_library_may_be_the_first_to_read_its_fields(note, as_dict):
    assert as_dict(note("a", 1)) == {"text": "a", "stars": 1, "tags": []}


def test_it_is_replaced_and_validated(note):
    assert dataclasses.replace(note("a"), stars=3) == note("a", 3)
    assert pydantic.TypeAdapter(note).validate_python({"text": "a", "stars": "3"}) == note("a", 3)


def test_without_eq_and_repr_it_goes_by_identity_and_shows_no_value(module):
    @module.dataclass(eq=False, repr=False)
    class Key:
        text: str = "secret"

    assert len({Key(), Key()}) == 2
    assert Key() != Key()
    assert "secret" not in repr(Key())


def test_finishing_leaves_nothing_to_build(note):
    lazy_dataclasses.finish_all()
    assert inspect.isfunction(vars(note)["__init__"])
    assert list(vars(note)["__dataclass_fields__"]) == ["text", "stars", "tags"]


def test_a_required_field_may_not_follow_an_optional_one(module):
    class Wrong:
        first: int = 0
        second: int

    with pytest.raises(TypeError, match="default"):
        module.dataclass(Wrong)
