"""Lists and calls tools with the official Python SDK, and prints what it got.

Arguments: a protocol revision, then a URL and an Authorization header, or a command.
"""

import asyncio
import json
import os
import sys

import httpx2
import mcp.client.session
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(revision, target, *rest):
    if target.startswith("http://"):
        http = httpx2.AsyncClient(headers={"Authorization": rest[0]}, timeout=180, trust_env=False)
        transport = streamable_http_client(target, http_client=http)
    else:
        transport = stdio_client(StdioServerParameters(command=target, args=list(rest), env=dict(os.environ)))
    has_handshake = revision < "2026"
    if has_handshake:
        # The SDK has no option for the revision that it offers.
        mcp.client.session.LATEST_HANDSHAKE_VERSION = revision
    async with Client(transport, mode="legacy" if has_handshake else "auto") as client:
        tools = (await client.list_tools()).tools
        found = await client.call_tool("find", {"query": "Total"})
        wrong = await client.call_tool("find", {"qurey": "Total"})
        seen = {"revision": client.protocol_version, "tools": len(tools), "text": found.content[0].text}
        print(json.dumps({**seen, "errors": [found.is_error, wrong.is_error]}))


asyncio.run(main(*sys.argv[1:]))
