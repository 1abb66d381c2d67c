// Lists and calls tools with the official TypeScript client. It takes a job as JSON, and prints what it saw.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const job = JSON.parse(process.argv[2]);
const transport = job.url
  ? new StreamableHTTPClientTransport(new URL(job.url), { requestInit: { headers: job.headers } })
  : new StdioClientTransport(job.stdio);
const client = new Client({ name: "typescript", version: "1" });
await client.connect(transport);
const { tools } = await client.listTools();
const results = [];
for (const call of job.calls) {
  results.push(await client.callTool(call));
}
console.log(JSON.stringify({ server: client.getServerVersion().name, tools: tools.map((tool) => tool.name), results }));
await client.close();
