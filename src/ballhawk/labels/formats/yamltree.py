"""YAML as dicts, lists and strings, with a bound on what aliases may expand to."""

from typing import Any

import yaml

_MAX_DEPTH = 50
_MAX_EXPANSION = 10
"""Values, with aliases expanded, for each byte of the file."""


def load(data: bytes) -> Any:
    """Return the first document, or raise `ValueError`. Scalars stay text, so a class called `no` keeps its name."""
    try:
        return _build(yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), _MAX_EXPANSION * len(data))
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<byte string>", ', "at ")) from error


def _build(events: Any, limit: int) -> Any:
    anchors: dict[str, tuple[Any, int]] = {}
    parents: list[tuple[list[Any], str | None, int]] = []
    items: list[Any] = []
    count = 0
    for event in events:
        value: Any
        before, anchor = count, None
        if isinstance(event, yaml.ScalarEvent):
            value, anchor, count = event.value, event.anchor, count + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((items, event.anchor, count))
            items, count = [], count + 1
            if len(parents) > _MAX_DEPTH:
                raise ValueError(f"it nests past the limit of {_MAX_DEPTH} levels")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            value = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            items, anchor, before = parents.pop()
        elif isinstance(event, yaml.AliasEvent):
            value, size = anchors[str(event.anchor)]
            count += size
            if count > limit:
                raise ValueError(f"its aliases expand past the limit of {_MAX_EXPANSION} values a byte")
        else:
            continue
        if anchor:
            anchors[anchor] = value, count - before
        items.append(value)
    return items[0] if items else None


def _mapping(items: list[Any]) -> dict[str, Any]:
    mapping = dict(zip(items[::2], items[1::2], strict=True))
    merged = mapping.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        mapping = defaults | mapping
    return mapping
