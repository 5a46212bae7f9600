"""Tells integration tests, and some slow ones, by what they use, so that nobody has to mark them."""

import inspect
import subprocess
from pathlib import Path

TESTS = Path(__file__).parent
SERVER_FIXTURES = {"front", "clickhouse", "engine"}
PROGRAM_FIXTURES = {"needs", "broker", "browser"}


def uses_a_server(item):
    return _has_parameter(item, "server") or _asks_for(item, SERVER_FIXTURES)


def is_slow(item):
    """glmtopic runs UMAP on every batch. Any other slow test carries the mark itself."""
    return _has_parameter(item, "glmtopic")


def is_integration(item):
    """Whether the test runs another program: the command, a ClickHouse server, a broker or a browser."""
    if uses_a_server(item) or _asks_for(item, PROGRAM_FIXTURES):
        return True
    if not getattr(item, "function", None):  # a doctest
        return False
    return starts_a_process(item.function, *(getattr(item.module, name, None) for name in item.fixturenames))


def starts_a_process(*roots):
    """Whether these functions or classes name `subprocess`, themselves or through other code under tests/."""
    waiting, seen = list(roots), {}
    while waiting:
        found = waiting.pop()
        if found is subprocess or inspect.getmodule(found) is subprocess:
            return True
        if id(found) not in seen:
            seen[id(found)] = found
            waiting += _used_by(found)
    return False


def _has_parameter(item, word):
    chosen = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return any(isinstance(value, str) and value == word for value in chosen)


def _asks_for(item, fixtures):
    return not fixtures.isdisjoint(getattr(item, "fixturenames", ()))


def _used_by(found):
    if inspect.isclass(found):
        return [*found.__bases__, *filter(inspect.isfunction, vars(found).values())]
    function = inspect.unwrap(found) if callable(found) else None
    if inspect.isfunction(function) and Path(function.__code__.co_filename).is_relative_to(TESTS):
        return [function.__globals__.get(name) for name in _names_in(function.__code__)]
    return []


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)
