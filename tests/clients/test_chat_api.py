"""The official OpenAI client, playing a world through `play`."""

import json
import os
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openai

BINARY = os.environ.get("BINARY", str(Path(__file__).parents[2] / "target/debug/rpg-worldstate"))


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        role = asked.get("response_format", {}).get("json_schema", {}).get("name")
        content = "{}" if role else "Fog rolls in."
        if role == "ruling" and "<rolled>" not in asked["messages"][-1]["content"]:
            content = json.dumps({"rolls": [{"notation": "9d20", "reason": "Luck"}]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}).encode())

    def log_message(self, *_):
        pass


class ChatApp(unittest.TestCase):
    def setUp(self):
        save = self.enterContext(tempfile.TemporaryDirectory())
        subprocess.run([BINARY, "--db", save, "demo"], check=True, capture_output=True)
        model = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Scripted))
        threading.Thread(target=model.serve_forever, daemon=True).start()
        self.addCleanup(model.shutdown)
        command = [BINARY, "--db", save, "play", "--port", "0", "--llm-model", "scripted"]
        command += ["--llm-url", f"http://127.0.0.1:{model.server_port}/v1"]
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        self.addCleanup(server.terminate)
        _, url, key = (server.stdout.readline().decode().split()[-1] for _ in range(3))
        http = openai.DefaultHttpxClient(trust_env=False)
        self.client = self.enterContext(openai.OpenAI(base_url=url, api_key=key, http_client=http))

    def test_a_swipe_keeps_the_dice_and_the_next_turn_has_others(self):
        (world,) = self.client.models.list()
        create = self.client.chat.completions.create
        chat = [{"role": "user", "content": [{"type": "text", "text": "I look around."}]}]
        reply = create(model=world.id, messages=chat, temperature=0.5).choices[0].message.content
        self.assertRegex(reply, r"(?s)9d20 for Luck.*Fog rolls in\.$")
        chunks = list(create(model=world.id, messages=chat, stream=True))
        self.assertEqual("".join(chunk.choices[0].delta.content or "" for chunk in chunks), reply)
        self.assertEqual(chunks[-1].choices[0].finish_reason, "stop")
        chat += [{"role": "assistant", "content": reply}, chat[0]]
        self.assertNotEqual(create(model=world.id, messages=chat).choices[0].message.content, reply)

    def test_failures_are_the_clients_own_errors(self):
        with self.assertRaises(openai.AuthenticationError):
            self.client.with_options(api_key="wrong").models.list()
        with self.assertRaisesRegex(openai.NotFoundError, "Nowhere"):
            self.client.chat.completions.create(model="Nowhere", messages=[{"role": "user", "content": "I go."}])
