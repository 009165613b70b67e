// The official TypeScript client and a browser go through OAuth, behind a TLS proxy as a tunnel is one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { after, before, test } from "node:test";

import { StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { Agent, fetch } from "undici";

import { launch } from "./browser.js";
import { BINARY, call, certificate, connect, demo, listen } from "./server.js";

const MASTER = "the-game-masters-own-token";

let browser, save, server, proxy, callback, origin, dispatcher;
const run = (...args) => execFileSync(BINARY, ["--db", save, ...args], { stdio: "pipe", encoding: "utf8" }).trim();

/** The client knows only the built-in `Response`. */
async function trustingFetch(url, init) {
  const reply = await fetch(url, { ...init, dispatcher });
  return new Response(reply.body, { status: reply.status, headers: [...reply.headers] });
}

async function onLoopback(listener) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return listener;
}

before(async () => {
  save = demo();
  const [cert, key] = Object.values(certificate(save)).map((path) => readFileSync(path));
  const forward = (request, response) => {
    const { method, headers, url } = request;
    request.pipe(http.request(new URL(url, server.url), { method, headers }, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))));
  };
  proxy = await onLoopback(https.createServer({ cert, key }, forward));
  callback = await onLoopback(http.createServer((_, response) => response.end("Connected")));
  origin = `https://127.0.0.1:${proxy.address().port}`;
  dispatcher = new Agent({ connect: { ca: cert } });
  server = await listen(save, ["--transport", "http", "--port", "0", "--token", MASTER, "--public-url", origin]);
  browser = await launch();
});

after(async () => {
  await Promise.all([browser?.close(), dispatcher?.destroy(), server?.stop()]);
  for (const listener of [proxy, callback]) listener?.close().closeAllConnections();
});

/** A client that has been let in with `token`, and what it keeps. */
async function signIn(t, token) {
  const [kept, redirectUrl] = [{}, `http://127.0.0.1:${callback.address().port}/done`];
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "Pocket Chat", redirect_uris: [redirectUrl] },
    state: () => "mine",
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    invalidateCredentials: () => void (kept.tokens = undefined),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (url) => void (kept.consent = url),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL("/mcp", origin), { authProvider, fetch: trustingFetch });
  const first = transport();
  await assert.rejects(connect(first), UnauthorizedError);

  const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 390, height: 700 } });
  await page.goto(kept.consent.href);
  assert.match(await page.locator("main").innerText(), new RegExp(`Pocket Chat.*${new URL(redirectUrl).origin}`));
  for (const [typed, outcome] of [["a guess", "That token is wrong"], [token, "Connected"]]) {
    await page.getByLabel("Your invite").fill(typed);
    await page.getByRole("button", { name: "Allow" }).click();
    await page.getByText(outcome).waitFor();
  }
  await first.finishAuth(new URL(page.url()).searchParams);
  const client = await connect(transport());
  t.after(() => Promise.all([client.close(), page.close()]));
  return { client, kept, page };
}

test("the game master connects, writes, and is renewed without being asked", async (t) => {
  const { client, kept } = await signIn(t, MASTER);
  const { refresh_token } = kept.tokens;
  kept.tokens.access_token = "expired";
  assert.ok((await call(client, "apply_world_changes", { summary: "From a phone." })).revision);
  assert.notEqual(kept.tokens.refresh_token, refresh_token);

  // A second refresh with the same token, as parallel requests make it, is given the same successor.
  const successor = kept.tokens.refresh_token;
  Object.assign(kept.tokens, { access_token: "expired", refresh_token });
  assert.match(JSON.stringify(await call(client, "recall")), /From a phone/);
  assert.equal(kept.tokens.refresh_token, successor);
});

test("an invite gets its seat, in the chat and as pages, until it ends", async (t) => {
  const invite = run("invite", "1", "--as", "Wren");
  const { client, kept, page } = await signIn(t, invite);
  await assert.rejects(call(client, "recall", { includeSecrets: true }), /for players/);
  kept.tokens.access_token = "expired";
  await call(client, "roll_dice", { notation: "1d6", reason: "in the chat" });

  await page.goto(`${origin}/codex/${invite}/`);
  await page.getByLabel("What for").fill("on the page");
  await page.getByRole("button", { name: "Roll for the table" }).click();
  for (const reason of ["in the chat", "on the page"]) await page.locator(".dice li", { hasText: reason }).waitFor();

  run("uninvite", "1");
  await assert.rejects(call(client, "recall"), UnauthorizedError);
});
