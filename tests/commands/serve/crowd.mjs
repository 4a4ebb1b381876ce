// What crowd.py does, with the TypeScript SDK's client. The argument is the address.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const each = (count, work) => Promise.all(Array.from({ length: count }, (_, number) => work(number)));

const sessions = await each(10, async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
  return { client, names: (await client.listTools()).tools.map((tool) => tool.name) };
});
const seen = await each(10, async (number) => {
  const { client, names } = sessions[number];
  const call = (n) => client.callTool({ name: "recall", arguments: { words: "gather", mark: `${number}.${n}` } });
  const results = await each(5, call);
  await client.close();
  return { names, facts: results.map((result) => result.structuredContent) };
});
console.log(JSON.stringify(seen));
