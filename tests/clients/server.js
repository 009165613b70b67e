// Starts the binary under test on a save of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const BINARY = resolve(process.env.BINARY ?? join(import.meta.dirname, "../../target/debug/rpg-worldstate"));

/** A folder that holds a save with the demo campaign. */
export function demo() {
  const folder = mkdtempSync(join(tmpdir(), "rpg-worldstate-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  execFileSync(BINARY, ["--db", folder, "demo"], { stdio: "pipe" });
  return folder;
}

/** Runs a command that listens, and returns its URL and ways to signal and stop it. Stopping gives all of its stderr. */
export async function listen(save, args) {
  const child = spawn(BINARY, ["--db", save, ...args]);
  const closed = once(child, "close");
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (said += text));
  const stop = async () => (child.kill(), child.stdout.resume(), child.stderr.resume(), await closed, said);
  for await (const line of createInterface(["view", "play"].includes(args[0]) ? child.stdout : child.stderr)) {
    const [url] = line.match(/https?:\/\/\S+/) ?? [];
    if (url) return { url, stop, signal: (name) => child.kill(name) };
  }
  throw new Error(`${args.join(" ")} did not start`);
}

/** A self-signed certificate for 127.0.0.1, and its key, as files in `folder`. */
export function certificate(folder) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}

export function view(save, ...args) {
  return listen(save, ["view", "--port", "0", ...args]);
}

export function stdio(save, args = []) {
  return new StdioClientTransport({ command: BINARY, args: ["--db", save, ...args], stderr: "ignore" });
}

export async function connect(transport, options = {}) {
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(transport);
  return client;
}

/** A call in world 1. A refusal is thrown. */
export async function call(client, name, args = {}) {
  const { isError, content } = await client.callTool({ name, arguments: { worldId: 1, ...args } });
  if (isError) throw new Error(content[0].text);
  return JSON.parse(content[0].text);
}
