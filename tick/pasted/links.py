"""Finds links in text and takes them apart. Nothing here opens one."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

import regex

from tick.pasted.characters import LOOK_ALIKE
from tick.pasted.sites import Site, is_built_in, known_chain, site_at

_LABEL = rf"[{LOOK_ALIKE}][{LOOK_ALIKE}-]{{0,30}}+"
LINK = regex.compile(
    rf"""
    (?: (?i:https?):// (?:[^\s/?\#@]{{1,100}}+@)? | (?<![{LOOK_ALIKE}][.-]?) )
    (?P<host> (?:{_LABEL}\.){{1,6}} [A-Za-z]{{2,12}} ) \.? (?::\d{{1,5}})?
    (?P<tail> (?:/|\?(?=\w{{1,30}}=))
        (?: (?!(?i:https?)://|\.\.) [{LOOK_ALIKE}/?\#&=%@:;.+~_$-] | ,(?=[a-z]{{2,12}}[,&]) )*+
    )
    (?P<ellipsis> …|\.{{2,}}+ )?
    """,
    regex.VERBOSE,
)

_CHAIN_PARAMETERS = ("chain", "chainid", "chainname", "network", "fromchain", "chain0")
_OUTPUT_CHAIN_PARAMETERS = ("outputchain", "chainout", "tochain", "buychain", "chain1")
_NAME = re.compile(r"[\w-]{1,40}")


@dataclass(frozen=True)
class Link:
    host: str
    site: Site | None
    path: str
    parameters: tuple[tuple[str, str], ...]
    """Names are in lower case."""
    ends_in_ellipsis: bool

    def chain(self, *, output: bool = False) -> str | None:
        """`output` asks for the side that a swap buys, which may be on another chain."""
        if self.site is None:
            return self._foreign_chain()
        if cluster := self._test_cluster():
            return cluster
        if self.site.explorer:
            return self.site.home
        in_path = re.search(self.site.path, self.path) if self.site.path else None
        named = (
            (output and self._parameter(_OUTPUT_CHAIN_PARAMETERS))
            or self._parameter(_CHAIN_PARAMETERS)
            or (in_path and in_path[1])
        )
        return (known_chain(named) or named.lower()) if named else self.site.home

    def _test_cluster(self) -> str | None:
        cluster = (self._parameter(("cluster",)) or "mainnet").lower()
        return None if cluster.startswith("mainnet") else "solana-" + cluster.split("-")[0]

    def _foreign_chain(self) -> str | None:
        """An unknown site is believed only where that leads to a refusal."""
        words = (*re.split(r"[.-]", self.host)[:-1], *self.path.split("/"))
        hints = (
            self._parameter(_CHAIN_PARAMETERS) or "",
            *(word for word in words if len(word) > 3 and not word.isdigit()),
        )
        named = (self._test_cluster(), *map(known_chain, hints))
        return next((chain for chain in named if chain and not is_built_in(chain)), None)

    def _parameter(self, names: tuple[str, ...]) -> str | None:
        values = (_NAME.match(value) for name, value in self.parameters if name in names)
        return next((value[0].rstrip("_-") for value in values if value), None)


def parse_link(found: regex.Match[str]) -> Link:
    host = found["host"].lower().removeprefix("www.")
    page, _, fragment = found["tail"].partition("#")
    path, _, query = page.partition("?")
    # Single-page apps keep their route, with a query of its own, in the fragment.
    route, _, route_query = fragment.partition("?")
    if route.startswith("/"):
        path += route
    parameters = parse_qsl(f"{query}&{route_query}".replace("&amp;", "&"))
    return Link(
        host,
        site_at(host),
        unquote(path),
        tuple((name.lower(), value) for name, value in parameters),
        found["ellipsis"] is not None,
    )
