"""/v1/tools: the declarations, and one call."""

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tick.agent.agent import Agent
from tick.server.bodies import json_response, read_object
from tick.tools.toolbox import tool_named, tool_names


async def list_tools(_: Request) -> Response:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.arguments.model_json_schema(),
            "example": tool.example,
        }
        for tool in map(tool_named, tool_names())
    ]
    return JSONResponse({"tools": tools})


async def call_tool(request: Request) -> Response:
    agent: Agent = request.scope["state"]["agent"]
    tool = tool_named(request.path_params["name"])
    return json_response(to_json(await agent.tools.run(tool.name, await read_object(request))))
