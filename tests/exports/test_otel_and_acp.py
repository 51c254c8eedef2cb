from acp.schema import UsageUpdate
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import shim
from events import counts, fed, message
from recordings import FIXTURES
from shim.exports import acp, otel

BODY = message("msg_1", counts(11, 90, 10, 7, cache_creation={"ephemeral_1h_input_tokens": 10}))


def test_the_real_tracer_takes_the_attributes():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    provider.get_tracer("test").start_span("chat", attributes=otel.attributes(shim.parse("anthropic", BODY))).end()
    assert dict(exporter.get_finished_spans()[0].attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.response.model": "claude-sonnet-4-6",
        "gen_ai.response.id": "msg_1",
        "gen_ai.usage.input_tokens": 111,
        "gen_ai.usage.cache_read.input_tokens": 90,
        "gen_ai.usage.cache_write.input_tokens": 10,
        "gen_ai.usage.cache_creation.input_tokens": 10,
        "gen_ai.usage.output_tokens": 7,
        "shim.usage.cache_write.1h": 10,
    }


def test_the_real_histogram_takes_the_metrics():
    reader = InMemoryMetricReader()
    histogram = MeterProvider([reader]).get_meter("test").create_histogram(otel.TOKEN_USAGE)
    for body in BODY, {}:
        for point in otel.metrics(shim.parse("anthropic", body)):
            histogram.record(*point)
    points = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics[0].data.data_points
    assert [(each.attributes["gen_ai.token.type"], each.sum) for each in points] == [("input", 111), ("output", 7)]


def test_the_real_acp_model_takes_the_update_and_it_reads_back():
    meter = shim.read(FIXTURES / "claude-code/2.1.358/subagent_haiku/stream.jsonl")
    model = UsageUpdate.model_validate(acp.usage_update(meter))
    assert (model.used, model.size, model.cost.currency) == (21_458, 200_000, "USD")
    assert fed("acp", [model]).usage.counts == meter.usage.counts


def test_acp_needs_a_window():
    meter = fed("anthropic", [BODY])
    assert acp.usage_update(meter) is None
    assert UsageUpdate.model_validate(acp.usage_update(meter, window=1000)).used == 111
