"""The MCP server, which offers every tool from its declaration."""

from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from tick.domain.errors import InputError
from tick.domain.result import ToolResult
from tick.server.http_io import BODY_BYTES
from tick.tools.for_models import as_text, with_names_withheld
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import tool_named, tool_names

_INSTRUCTIONS = (
    "Tick's code reads the chain and gives the stamp. Report its stamp and figures as they are. "
    "An unknown check was not read: it is never a pass. No stamp means that a token is safe."
)


def mcp_server(tools: SingleFlight) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_declarations())

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = with_names_withheld(await tools.run(call.name, call.arguments or {}))
        except InputError as error:
            return types.CallToolResult(content=[_text(str(error))], is_error=True)
        return types.CallToolResult(
            content=[_text(as_text(result))], structured_content=result.model_dump(mode="json")
        )

    return Server(
        "tick",
        version=version("tick-agent"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def over_http(tools: SingleFlight) -> StreamableHTTPSessionManager:
    """Serve without sessions, so that any worker can answer. `Admission` has checked the origin."""
    return StreamableHTTPSessionManager(
        mcp_server(tools), json_response=True, stateless=True, max_request_body_size=BODY_BYTES
    )


async def over_stdio(tools: SingleFlight) -> None:
    server = mcp_server(tools)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


@cache
def _declarations() -> list[types.Tool]:
    output = ToolResult.model_json_schema(mode="serialization")
    return [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.arguments.model_json_schema(),
            output_schema=output,
            annotations=types.ToolAnnotations(
                read_only_hint=True, destructive_hint=False, open_world_hint=True
            ),
        )
        for tool in map(tool_named, tool_names())
    ]


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
