"""The files in `cases/`. A large run packs the bulk of each case that has passed.

Most of that bulk is answers that repeat the target's whole state, time after time. Packing loses
nothing, and leaves the file as JSON with all its steps, requests and checks in plain sight.
"""

import gzip
import zlib
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from turnproof_reports.evidence import Happening, Trace

MOST_PLAIN_BYTES = 16 << 20
_LONGEST_PLAIN_ANSWER = 200
_MOST_UNPACKED_BYTES = 1 << 30
_GZIP = 16 + zlib.MAX_WBITS


class StoredTrace(Trace, kw_only=True):
    packed: bytes = b""
    """A `_Bulk` as gzipped JSON. msgspec writes bytes in base64."""


class _Bulk(msgspec.Struct):
    timeline: list[Happening]
    responses: list[Any]
    """One for each step. It is null if the step has its own."""


def are_large(traces: Mapping[str, Trace]) -> bool:
    sizes = (len(msgspec.json.encode(trace)) for trace in traces.values())
    return any(total > MOST_PLAIN_BYTES for total in accumulate(sizes))


def pack(trace: Trace) -> StoredTrace:
    stored, bulk = StoredTrace(**asdict(trace)), _Bulk(trace.timeline, [])
    stored.steps, stored.timeline = [], []
    for step in trace.steps:
        answer = msgspec.json.encode(step.response)
        is_long = len(answer) > _LONGEST_PLAIN_ANSWER
        bulk.responses.append(msgspec.Raw(answer) if is_long else None)
        stored.steps.append(replace(step, response=f"{len(answer)} bytes") if is_long else step)
    stored.packed = gzip.compress(msgspec.json.encode(bulk), compresslevel=6, mtime=0)
    return stored


def unpack(stored: StoredTrace) -> Trace:
    fields = asdict(stored)
    packed, trace = fields.pop("packed"), Trace(**fields)
    if packed:
        content = zlib.decompressobj(_GZIP).decompress(packed, _MOST_UNPACKED_BYTES)
        bulk = msgspec.json.decode(content, type=_Bulk)
        trace.timeline = bulk.timeline
        trace.steps = [
            step if response is None else replace(step, response=response)
            for step, response in zip(trace.steps, bulk.responses, strict=True)
        ]
    return trace
