"""`parse` of whole responses, beside genai-prices."""

import json

import genai_prices
from inputs import Dice, compact
from payloads import RESPONSES, draw_counts
from results import print_table
from sdk_objects import sdk_object
from timing import each, race

import shim

PEER_NAMES = {
    "anthropic": ("anthropic", "default"),
    "openai-chat": ("openai", "chat"),
    "openai-responses": ("openai", "responses"),
    "gemini": ("google", "default"),
    "bedrock": ("aws", "default"),
}


def _rows(source, real_rows, dice):
    if rows := [row for row in real_rows if row["source"] == source]:
        return "real", rows
    drawn = [draw_counts(dice, source) for _ in range(100)]
    unreported = {"cache_write_tokens": None} if source == "gemini" else {}
    rows = [{"body": RESPONSES[source](dice, one), "usage": one.totals._asdict() | unreported} for one in drawn]
    return "generated", rows


def _our_parser(source):
    return lambda body: shim.parse(source, body).usage


def _through_each_interface(source, rows, results):
    parse, jobs, checked, wrong = _our_parser(source), {}, 0, []
    forms = {"dict": dict, "bytes": lambda body: compact(body).encode(), "SDK": lambda body: sdk_object(source, body)}
    for form, convert in forms.items():
        cases = [(body, row.get("usage")) for row in rows if (body := convert(row["body"])) is not None]
        for body, truth in cases:
            checked += bool(truth)
            if truth and (found := {name: getattr(parse(body), name) for name in truth}) != truth:
                wrong.append((form, found, truth))
        if cases:
            jobs[form] = each(parse, [body for body, _ in cases])
    times = race(jobs)
    return [*map(times.get, forms), results.check(f"parse {source}", wrong[:1], []) if checked else "no truth given"]


def _beside_peer(source, rows, results):
    provider, flavor = PEER_NAMES[source]
    ours, bodies, agreed = _our_parser(source), [], 0

    def theirs(body):
        return genai_prices.extract_usage(body, provider_id=provider, api_flavor=flavor).usage

    for row in rows:
        try:
            peer = theirs(row["body"])
        except (LookupError, ValueError):
            continue  # it refuses a model that the provider does not list, so neither side is timed on that body
        bodies.append(row["body"])
        usage = ours(row["body"])
        agreed += (usage.input_tokens, usage.output_tokens) == (peer.input_tokens, peer.output_tokens)
    if not bodies:
        return [0, 0, None, None, None]
    times = race({"ours": each(ours, bodies), "theirs": each(theirs, bodies)}).values()
    return [len(bodies), agreed, *times, results.ratio("parse / genai-prices", 0.25, source, *times)]


def run(options, results):
    lines = options.bodies.read_bytes().splitlines() if options.bodies else []
    real_rows, dice = [json.loads(line) for line in lines if line.strip()], Dice(options.seed)
    interfaces, compared = [], []
    for source in RESPONSES:
        origin, rows = _rows(source, real_rows, dice)
        interfaces.append([source, f"{len(rows)} {origin}", *_through_each_interface(source, rows, results)])
        if source in PEER_NAMES:
            compared.append([source, *_beside_peer(source, rows, results)])
    print_table("parse(...).usage, µs", ["source", "bodies", "dict", "bytes", "SDK object", "right"], interfaces)
    header = ["source", "bodies", "same counts", "shim", "genai-prices", "ratio"]
    print_table("parse(...).usage of the dicts that genai-prices accepts, µs", header, compared)
