"""The official Python client, on every transport, with both tokens and both protocol generations."""

import contextlib
import itertools
import json
import os
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

BINARY = os.environ.get("BINARY", str(Path(__file__).parents[2] / "target/debug/rpg-worldstate"))
GENERATIONS = {"2025-11-25": "legacy", "2026-07-28": "auto"}


@contextlib.contextmanager
def transports(scheme):
    """A way to make a transport for "master" or "player", on a save with the demo campaign."""
    with tempfile.TemporaryDirectory() as save:
        subprocess.run([BINARY, "--db", save, "demo"], check=True, capture_output=True)
        if scheme == "stdio":
            flags = {"master": [], "player": ["--player"]}
            yield lambda who: StdioServerParameters(
                command=BINARY, args=["--db", save, *flags[who]], env={"RPG_WORLDSTATE_LOG": "off"}
            )
            return
        cert, key = f"{save}/cert.pem", f"{save}/key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
        command = [BINARY, "--db", save, "--transport", scheme, "--port", "0", "--tls-cert", cert, "--tls-key", key]
        command += ["--token", "master", "--player-token", "player"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(line.split()[-1] for line in server.stderr if line.startswith("listening"))
                trust = ssl.create_default_context(cafile=cert)
                yield lambda who: over_http(url, who, trust)
            finally:
                server.terminate()


@contextlib.asynccontextmanager
async def over_http(url, token, trust):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, verify=trust, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


async def narrate(_context, _request):
    content = types.TextContent(type="text", text="Fog rolls in.")
    return types.CreateMessageResult(role="assistant", model="scripted", content=content)


async def text(client, tool, **arguments):
    return (await client.call_tool(tool, {"worldId": 1, **arguments})).content[0].text


class Table(unittest.IsolatedAsyncioTestCase):
    async def test_a_game_master_and_a_player(self):
        for scheme, (version, mode) in itertools.product(["stdio", "http", "https"], GENERATIONS.items()):
            with self.subTest(scheme=scheme, version=version), transports(scheme) as transport:
                async with (
                    Client(transport("master"), mode=mode, sampling_callback=narrate) as master,
                    Client(transport("player"), mode=mode) as player,
                ):
                    self.assertEqual(master.protocol_version, version)
                    await self.keep_a_secret(master, player)
                    # Stateless HTTP cannot carry the older generation's request to the client.
                    await self.play(master, is_sampled=scheme == "stdio" or mode != "legacy")

    async def keep_a_secret(self, master, player):
        self.assertEqual([len((await client.list_tools()).tools) for client in (master, player)], [23, 11])
        wound = {"action": "update", "entityRef": "@Wren", "attributes": [{"name": "hp", "add": -2}]}
        await text(master, "apply_world_changes", changes=[wound], summary="Wren was cut.", gmSummary="By venom.")
        self.assertIn("By venom.", await text(master, "recall", text="Has Wren venom in her?"))
        seen = await text(player, "recall", text="Has Wren venom in her?")
        self.assertIn('"hp":7', seen)
        self.assertNotIn("venom", seen)
        self.assertIn("for players", await text(player, "recall", includeSecrets=True))
        self.assertIn("for players", await text(player, "rewind_world", steps=1))

    async def play(self, master, is_sampled):
        turn = json.loads(await text(master, "dungeon_master", action="I look around", nextCheckDifficulty=1))
        self.assertEqual((turn["narrative"], "prompt" in turn), ("Fog rolls in.", False) if is_sampled else ("", True))
        token = json.loads(await text(master, "roll_d20"))["encryptedData"]
        turn = json.loads(await text(master, "dungeon_master", action="I jump", encryptedData=token))
        self.assertTrue(turn["check"]["passed"])
