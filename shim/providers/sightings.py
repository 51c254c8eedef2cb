"""One call is seen many times: in chunks, frames, snapshots and copies. It must count once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.call import Call
from shim.usage import Usage

if TYPE_CHECKING:
    from shim.accounts.ledger import Ledger


def is_final(call: Call) -> bool:
    return "output_tokens" not in call.usage.partial


def prompt_size(usage: Usage) -> str | None:
    prompt, read, write, _, _ = usage.counts
    return f"{prompt}/{read or 0}/{write or 0}" if prompt else None


def prompt_of(call: Call) -> str | None:
    """What the sightings of a call agree on: the prompt of its first pass."""
    return prompt_size(call.passes[0].usage if call.passes else call.usage)


def earlier_sighting(ledger: Ledger, key: str, call: Call, *, may_grow: bool, follows: bool = False) -> int | None:
    """The call that this is another sighting of, if any. A new call is then added under `key`.

    Some gateways give every reply the same id, so a different prompt makes a different call. But an unfinished
    call's prompt `may_grow`, and an unfinished sighting that `follows` another with no prompt between is no new call.
    """
    index = ledger.keys.get(key)
    if index is None:
        return None
    known = ledger.calls[index]
    prompt, known_prompt = prompt_of(call), prompt_of(known)
    if prompt is None or prompt == known_prompt or any(prompt == prompt_size(part.usage) for part in known.passes):
        return index
    if (earlier := ledger.keys.get(f"{key}#{prompt}")) is not None:
        return earlier
    if known_prompt is None:
        return index
    ledger.keys[f"{key}#{known_prompt}"] = index
    if (may_grow and not is_final(known)) or (follows and not is_final(call)):
        ledger.keys[f"{key}#{prompt}"] = index
        return index
    return None
