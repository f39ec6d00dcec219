"""The HTTP API, MCP and the chat page. `app.py` lists the routes."""
