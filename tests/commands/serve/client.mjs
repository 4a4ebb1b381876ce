// Lists and calls tools with the TypeScript SDK's client. The arguments are a server's config entry and the calls.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [entry, calls] = process.argv.slice(2).map((text) => JSON.parse(text));
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport(entry));
const { tools } = await client.listTools();
const results = [];
for (const call of calls) {
  results.push(await client.callTool(call).catch((error) => ({ code: error.code })));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
