"""Rewrites the generated parts of docs/ from the declarations. `--check` only compares."""

import re
import sys
from collections.abc import Iterator
from json import dumps
from pathlib import Path

from tick.tools.check_registry import check_kinds
from tick.tools.toolbox import tool_named, tool_names

DOCS = Path(__file__).resolve().parent.parent / "docs"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end generated -->)", re.DOTALL)


def checks() -> Iterator[str]:
    yield "| Id | Check | What it looks at |\n|---|---|---|"
    for kind in sorted(check_kinds().values(), key=lambda kind: kind.id):
        yield f"| `{kind.id}` | {kind.title} | {kind.about} |"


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
