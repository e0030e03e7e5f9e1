"""The XML templates of a Word file's parts."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEMPLATES = Environment(loader=PackageLoader("crewboard.documents.word"), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.globals["office"] = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TEMPLATES.globals["word"] = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def render(template: str, **given: object) -> str:
    return _NOT_IN_XML.sub(" ", _TEMPLATES.get_template(template).render(given))
