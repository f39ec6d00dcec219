"""The peer on LangChain."""

from collections.abc import AsyncIterator
from typing import Any

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool

from benchmarks.peers import MODEL, SYSTEM, TOOLS
from tick.domain.result import ToolResult
from tick.tools.declaration import Tool
from tick.tools.for_models import as_text
from tick.tools.single_flight import SingleFlight


class Peer:
    def __init__(self, model_url: str) -> None:
        model = ChatAnthropic(model=MODEL, api_key="scripted", base_url=model_url, max_tokens=4096)
        self._agent = create_agent(model, list(map(_wrapped, TOOLS)), system_prompt=SYSTEM)

    async def stream(self, message: str, tools: SingleFlight) -> AsyncIterator[str | ToolResult]:
        async for chunk, _ in self._agent.astream(
            {"messages": [("user", message)]},
            {"configurable": {"tools": tools}},
            stream_mode="messages",
        ):
            if isinstance(chunk, ToolMessage):
                yield chunk.artifact
            elif chunk.text:
                yield str(chunk.text)


def _wrapped(tool: Tool[Any]) -> StructuredTool:
    async def call(config: RunnableConfig, **arguments: Any) -> tuple[str, ToolResult]:
        result = await config["configurable"]["tools"].run(tool.name, arguments)
        return as_text(result), result

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.arguments.model_json_schema(),
        coroutine=call,
        response_format="content_and_artifact",
    )
