// The official TypeScript client, on every transport, with both tokens and both protocol generations.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Agent, fetch } from "undici";

import { call, certificate, connect, demo, listen, stdio } from "./server.js";

const GENERATIONS = { "2025-11-25": "legacy", "2026-07-28": { pin: "2026-07-28" } };

/** A way to make a transport for "master" or "player". */
async function transports(t, scheme) {
  const save = demo();
  if (scheme === "stdio") return (who) => stdio(save, who === "player" ? ["--player"] : []);
  const { cert, key } = certificate(save);
  const flags = ["--port", "0", "--token", "master", "--player-token", "player", "--tls-cert", cert, "--tls-key", key];
  const { url, stop } = await listen(save, ["--transport", scheme, ...flags]);
  t.after(stop);
  const dispatcher = new Agent({ connect: { ca: readFileSync(cert) } });
  return (who) =>
    new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: { Authorization: `Bearer ${who}` } },
      fetch: (target, init) => fetch(target, { ...init, dispatcher }),
    });
}

for (const scheme of ["stdio", "http", "https"]) {
  for (const [version, mode] of Object.entries(GENERATIONS)) {
    test(`a game master and a player over ${scheme}, protocol ${version}`, async (t) => {
      const transport = await transports(t, scheme);
      const master = await connect(transport("master"), { versionNegotiation: { mode }, capabilities: { sampling: {} } });
      const player = await connect(transport("player"), { versionNegotiation: { mode } });
      t.after(() => Promise.all([master.close(), player.close()]));
      master.setRequestHandler("sampling/createMessage", () => ({
        role: "assistant",
        model: "scripted",
        content: { type: "text", text: "Fog rolls in." },
      }));
      assert.equal(master.getNegotiatedProtocolVersion(), version);
      assert.deepEqual([(await master.listTools()).tools.length, (await player.listTools()).tools.length], [23, 11]);

      const wound = { action: "update", entityRef: "@Wren", attributes: [{ name: "hp", add: -2 }], gmNotes: "Poisoned." };
      await call(master, "apply_world_changes", { changes: [wound], summary: "Wren was cut.", gmSummary: "By a poisoned blade." });
      assert.match(JSON.stringify(await call(master, "recall", { text: "Is Wren poisoned?" })), /Poisoned\./);
      const seen = JSON.stringify(await call(player, "recall", { text: "Is Wren poisoned?" }));
      assert.match(seen, /"hp":7/);
      assert.doesNotMatch(seen, /poisoned/i);
      await assert.rejects(call(player, "recall", { includeSecrets: true }), /for players/);
      await assert.rejects(call(player, "rewind_world", { steps: 1 }), /for players/);

      // Stateless HTTP cannot carry the older generation's request to the client.
      const isSampled = scheme === "stdio" || mode !== "legacy";
      const turn = await call(master, "dungeon_master", { action: "I look around", nextCheckDifficulty: 1 });
      assert.deepEqual([turn.narrative, "prompt" in turn], isSampled ? ["Fog rolls in.", false] : ["", true]);
      const { encryptedData } = await call(master, "roll_d20");
      assert.equal((await call(master, "dungeon_master", { action: "I jump", encryptedData })).check.passed, true);

      const { contents } = await player.readResource({ uri: "rpg-worldstate://worlds/1/entities/Wren" });
      assert.equal(JSON.parse(contents[0].text).entity.attributes.hp, 7);
      const completed = await master.complete({ ref: { type: "ref/prompt", name: "game_master" }, argument: { name: "world", value: "lant" } });
      assert.deepEqual(completed.completion.values, ["The Lantern Ferry"]);
    });
  }
}
