"""Engines and what is planted on them last for one test file, so that order cannot matter."""

from contextlib import ExitStack
from functools import cache

running = ExitStack()
_caches = []


def per_file(function):
    _caches.append(cache(function))
    return _caches[-1]


def end_of_file():
    running.close()
    for cached in _caches:
        cached.cache_clear()
