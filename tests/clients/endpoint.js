// A scripted OpenAI-compatible endpoint on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** `script` has a function for "ruling" and for "record", and a generator of pieces for "prose". One that throws is an error 400. */
export async function endpoint(script) {
  const asked = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const role = body.response_format?.json_schema.name ?? "prose";
    const text = body.messages.at(-1).content;
    asked.push({ role, text });
    const choice = (more) => JSON.stringify({ choices: [more] });
    try {
      if (role !== "prose") return response.end(choice({ message: { content: JSON.stringify((await script[role]?.(text)) ?? {}) }, finish_reason: "stop" }));
      response.setHeader("Content-Type", "text/event-stream");
      for await (const content of script.prose(text)) response.write(`data: ${choice({ delta: { content } })}\n\n`);
      response.end(`data: ${choice({ delta: {}, finish_reason: "stop" })}\n\n`);
    } catch ({ message }) {
      response.writeHead(400).end(JSON.stringify({ error: { message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { asked, args: ["--llm-url", `http://127.0.0.1:${server.address().port}/v1`, "--llm-model", "scripted"] };
}

/** A promise that `open` keeps. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: () => open() });
}
