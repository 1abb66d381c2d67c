"""Lists and calls tools with the official Python client. It takes a job as JSON, and prints what it saw."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def use(server: Any, job: dict[str, Any]) -> dict[str, Any]:
    async with Client(server, mode=job["mode"]) as client:
        tools = (await client.list_tools()).tools
        results = [await client.call_tool(call["name"], call["arguments"]) for call in job["calls"]]
        return {
            "server": client.server_info and client.server_info.name,
            "revision": client.protocol_version,
            "tools": [tool.name for tool in tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
        }


async def run(job: dict[str, Any]) -> dict[str, Any]:
    if "url" not in job:
        return await use(StdioServerParameters(**job["stdio"]), job)
    async with httpx2.AsyncClient(headers=job["headers"], timeout=120, trust_env=False) as http:
        return await use(streamable_http_client(job["url"], http_client=http), job)


if __name__ == "__main__":
    print(json.dumps(asyncio.run(run(json.loads(sys.argv[1])))))
