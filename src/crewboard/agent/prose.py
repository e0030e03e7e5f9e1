"""A model that answers in prose is asked once more, for a verdict in a form that even weak models keep to."""

from typing import Literal

from pydantic import BaseModel, ValidationError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition


class Report(BaseModel, extra="forbid", str_strip_whitespace=True):
    summary: str
    status: Literal["done", "blocked", "unfinished"]


_REPORT = OutputObjectDefinition(Report.model_json_schema(), name="verdict", strict=True)


def parameters(model: Model) -> ModelRequestParameters:
    """No tools, and the schema enforced by the provider, or spelled out in the prompt where it cannot be."""
    enforced = model.profile.get("supports_json_schema_output")
    return ModelRequestParameters(output_mode="native" if enforced else "prompted", output_object=_REPORT)


def parse(text: str) -> Report | None:
    """A model that was only asked for JSON tends to wrap it in a code fence or a sentence."""
    try:
        return Report.model_validate_json(text[text.find("{") : text.rfind("}") + 1], extra="ignore")
    except ValidationError:
        return None
