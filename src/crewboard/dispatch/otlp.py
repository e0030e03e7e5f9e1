"""Spans as OpenTelemetry's SDK sends them. The SDK reads its standard variables from this process's environment."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import requests
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from crewboard.board.spans import Operation, Span
from crewboard.network import proxies
from crewboard.settings.config import trace_endpoint


class Collector:
    def __init__(self, variables: Mapping[str, str]) -> None:
        http = requests.Session()
        http.trust_env = False
        if proxy := proxies.for_url(trace_endpoint(variables) or "", variables):
            http.proxies = {"all": proxy.url}
        self._exporter = OTLPSpanExporter(session=http)
        self._scope = InstrumentationScope("crewboard", version("crewboard"))
        self._resource = Resource.create({"service.name": "crewboard"}).merge(OTELResourceDetector().detect())
        self._sampler = TracerProvider(shutdown_on_exit=False).sampler

    def send(self, board: str, spans: Sequence[Span]) -> bool:
        """Send those that the sampler keeps. Return False if the collector did not take them."""
        kept = [self._readable(board, span) for span in spans if self._is_sampled(span)]
        return not kept or self._exporter.export(kept) is SpanExportResult.SUCCESS

    def _is_sampled(self, span: Span) -> bool:
        """Decide by the trace's id alone, so that every host keeps or drops a whole trace."""
        return self._sampler.should_sample(None, int(span.trace_id, 16), "goal").decision is Decision.RECORD_AND_SAMPLE

    def _readable(self, board: str, span: Span) -> ReadableSpan:
        attributes = {"gen_ai.operation.name": span.operation.value, "crewboard.board": board}
        attributes |= {"crewboard.task.id": span.task_id, **span.attributes, **(span.content or {})}
        if span.error:
            attributes["error.type"] = str(span.error)
        return ReadableSpan(
            f"{span.operation} {span.subject}",
            context=_context(span.trace_id, span.id),
            parent=_context(span.trace_id, span.parent_id) if span.parent_id else None,
            resource=self._resource,
            attributes={**attributes, "crewboard.run.id": span.run_id} if span.run_id else attributes,
            kind=SpanKind.CLIENT if span.operation is Operation.CHAT else SpanKind.INTERNAL,
            status=Status(StatusCode.ERROR if span.error else StatusCode.UNSET),
            start_time=int(span.started_at * 1e9),
            end_time=int((span.ended_at or span.started_at) * 1e9),
            instrumentation_scope=self._scope,
        )


def _context(trace_id: str, span_id: str) -> SpanContext:
    return SpanContext(int(trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))
