"""The usual agent, with Tick's prompt and tools: the model asks for the tool, then answers."""

from importlib.resources import files

from tick.config.settings import Environment
from tick.tools.toolbox import tool_named, tool_names

MODEL = Environment.model_fields["tick_model"].default
SYSTEM = (files("tick.prompts") / "system.txt").read_text("utf-8")
TOOLS = [tool_named(name) for name in tool_names()]
