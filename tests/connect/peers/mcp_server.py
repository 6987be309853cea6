"""An MCP server on the official SDK: stdio, or with `http`, on a port that it prints."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

server = MCPServer("orders")


@server.tool()
def order(number: str) -> dict[str, str]:
    if number == "0":
        raise ToolError("no such order")
    key = os.environ.get("ORDERS_KEY", "")
    return {"number": number, "process": str(os.getpid()), "key": key}


@server.tool()
async def book() -> str:
    await asyncio.Event().wait()


server.add_tool(book, name="search", annotations={"readOnlyHint": True})


@server.tool()
def crash() -> str:
    os._exit(1)


def guarded(app):
    async def serve(scope, receive, send):
        token = dict(scope.get("headers", [])).get(b"authorization")
        allowed = scope["type"] != "http" or token == b"Bearer orders-token"
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    return serve


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(guarded(server.streamable_http_app()), log_level="critical")
    uvicorn.Server(config).run([listener])
else:
    server.run()
