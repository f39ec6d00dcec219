"""Rewrites the generated parts of docs/ from the declarations. `--check` only compares."""

import re
import sys
from collections.abc import Iterator
from json import dumps
from pathlib import Path

from tick.tools.check_registry import check_kinds
from tick.tools.toolbox import tool_named, tool_names

DOCS = Path(__file__).resolve().parent.parent / "docs"
TOOLS = DOCS.parent / "tick" / "tools"
# These come first, so that a check which another feature imports is listed under its own.
FIRST_FEATURES = ("token", "launch", "wallet")
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end generated -->)", re.DOTALL)


def checks() -> Iterator[str]:
    """A table with the first sentence of each check's description, then the rest of each."""
    rows: dict[str, tuple[str, ...]] = {}
    folders = (path.parent.name for path in sorted(TOOLS.glob("*/rules")))
    for feature in (*FIRST_FEATURES, *folders):
        for kind in sorted(check_kinds(feature).values(), key=lambda kind: kind.id):
            rows.setdefault(kind.id, (feature, *kind.about.partition(". ")[::2]))
    yield "| Check | Feature | What it looks at |\n|---|---|---|"
    for check, (feature, summary, detail) in rows.items():
        name = f"[`{check}`](#{check})" if detail else f"`{check}`"
        yield f"| {name} | {feature} | {summary.removesuffix('.')} |"
    yield from (f"\n### {check}\n\n{row[2]}" for check, row in rows.items() if row[2])
    yield ""


def tools() -> Iterator[str]:
    for tool in map(tool_named, tool_names()):
        schema = tool.arguments.model_json_schema()
        yield f"## {tool.name}\n\n{tool.description}\n\n| Argument | |\n|---|---|"
        for name, field in schema["properties"].items():
            choices = ", ".join(f"`{choice}`" for choice in field.get("enum", []))
            optional = "" if name in schema.get("required", []) else " (optional)"
            yield f"| `{name}`{optional} | {field.get('description', choices)} |"
        yield f"\n```sh\ntick tool {tool.name} '{dumps(tool.example)}'\n```\n"


def main() -> None:
    for name, lines in (("checks.md", checks()), ("tools.md", tools())):
        page, block = DOCS / name, "\n".join(lines) + "\n"
        before, after = GENERATED.split(page.read_text("utf-8"))
        if "--check" not in sys.argv:
            page.write_text(before + block + after, "utf-8")
        elif page.read_text("utf-8") != before + block + after:
            sys.exit(f"docs/{name} is out of date. Run scripts/generate_docs.py.")


if __name__ == "__main__":
    main()
