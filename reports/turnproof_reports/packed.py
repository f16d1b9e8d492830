"""Mappings that keep their values compressed. A run's steps are large, and repeat themselves."""

import zlib
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Generic, TypeVar

import msgspec

from turnproof_reports.evidence import Trace

_Value = TypeVar("_Value")
_QUICKEST = 1


class _Packed(MutableMapping[str, _Value], Generic[_Value]):
    """Each read gives a new copy."""

    _encoded: Callable[[_Value], bytes]
    _decoded: Callable[[bytes], _Value]

    def __init__(self, items: Iterable[tuple[str, _Value]] = ()) -> None:
        self._packed: dict[str, bytes] = {}
        self.update(items)

    def __getitem__(self, name: str) -> _Value:
        return self._decoded(zlib.decompress(self._packed[name]))

    def __setitem__(self, name: str, value: _Value) -> None:
        self.put_encoded(name, self._encoded(value))

    def put_encoded(self, name: str, content: bytes) -> None:
        self._packed[name] = zlib.compress(content, _QUICKEST)

    def __delitem__(self, name: str) -> None:
        del self._packed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


class PackedFiles(_Packed[bytes]):
    _encoded = _decoded = staticmethod(bytes)


class PackedTraces(_Packed[Trace]):
    _encoded = staticmethod(msgspec.json.encode)
    _decoded = staticmethod(msgspec.json.Decoder(Trace).decode)
