"""The peer on pydantic-ai."""

from collections.abc import AsyncIterator
from typing import Any

from pydantic_ai import (
    Agent,
    FunctionToolResultEvent,
    PartDeltaEvent,
    PartStartEvent,
    RunContext,
    TextPart,
    TextPartDelta,
    Tool,
    ToolReturn,
)
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from benchmarks.peers import MODEL, SYSTEM, TOOLS
from tick.domain.result import ToolResult
from tick.tools.for_models import as_text
from tick.tools.single_flight import SingleFlight


class Peer:
    def __init__(self, model_url: str) -> None:
        provider = AnthropicProvider(api_key="scripted", base_url=model_url)
        tools = [
            Tool.from_schema(
                _call, tool.name, tool.description, tool.arguments.model_json_schema(), True
            )
            for tool in TOOLS
        ]
        model = AnthropicModel(MODEL, provider=provider)
        self._agent = Agent(model, instructions=SYSTEM, tools=tools, deps_type=SingleFlight)

    async def stream(self, message: str, tools: SingleFlight) -> AsyncIterator[str | ToolResult]:
        async with self._agent.run_stream_events(message, deps=tools) as events:
            async for event in events:
                match event:
                    case FunctionToolResultEvent():
                        yield event.part.metadata
                    case PartStartEvent(part=TextPart(content=text)):
                        yield text
                    case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                        yield text


async def _call(context: RunContext[SingleFlight], **arguments: Any) -> ToolReturn:
    result = await context.deps.run(context.tool_name, arguments)
    return ToolReturn(as_text(result), metadata=result)
