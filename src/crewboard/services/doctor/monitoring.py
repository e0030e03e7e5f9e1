"""Checks of metrics and traces. They say nothing while both are off."""

from importlib import import_module

from crewboard.access.session import Session
from crewboard.board import spans
from crewboard.domain.extras import extra
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings.config import trace_endpoint
from crewboard.settings.masks import MASK, fingerprint

_OVERDUE_SECONDS = 60
_PROTOCOL = "http/protobuf"


def check(session: Session, boards: list[str]) -> Findings:
    settings, variables = capacity.as_dispatcher(session)
    if settings.metrics_port:
        where = f"{settings.metrics_host}, port {settings.metrics_port}"
        yield Finding("ok", "metrics", f"A gateway serves /metrics on {where}, from its start.")
    endpoint = trace_endpoint(variables)
    if not endpoint:
        return
    with extra("otel"):
        import_module("opentelemetry.exporter.otlp.proto.http")
    protocol = variables.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or variables.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    if not endpoint.lower().startswith(("http://", "https://", MASK.lower())):
        fix = "Write it like http://localhost:4318."
        yield Finding("problem", "traces", "The collector's address must start with http:// or https://.", fix)
    elif fingerprint(protocol or _PROTOCOL) != fingerprint(_PROTOCOL):
        fix = "Remove OTEL_EXPORTER_OTLP_PROTOCOL, and name the collector's HTTP port, which is usually 4318."
        yield Finding("problem", "traces", f"Traces are sent only as {_PROTOCOL}.", fix)
    elif waiting := sum(_overdue(session, board) for board in boards):
        fix = f"Check the collector and OTEL_EXPORTER_OTLP_ENDPOINT. {session.home.gateway_log} has the error."
        yield Finding("problem", "traces", f"Spans that the collector has not taken: {waiting:,}.", fix)
    else:
        yield Finding("ok", "traces", "Goals are traced, and no span is overdue.")


def _overdue(session: Session, board: str) -> int:
    with session.on(board) as on_board, on_board.read() as tx:
        return spans.overdue(tx, _OVERDUE_SECONDS)
