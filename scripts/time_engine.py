#!/usr/bin/env python3
"""Times our engine beside ONNX Runtime, in turns and on one thread: time_engine.py BINARY MODEL_FOLDER

The same model must be installed. Needs torch, transformers, onnx and onnxruntime.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime  # type: ignore[import-not-found]
import torch  # type: ignore[import-not-found]
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-not-found]
from transformers import AutoModel, AutoTokenizer  # type: ignore[import-not-found]

ROUNDS = 21


class States(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(folder, attn_implementation="eager").eval()

    def forward(self, tokens: Any) -> Any:
        return self.model(input_ids=tokens).last_hidden_state


def sessions(folder: str, scratch: Path) -> dict[str, Any]:
    full, small = scratch / "f32.onnx", scratch / "int8.onnx"
    shape = {"tokens": {0: "texts", 1: "length"}}
    example = torch.ones((2, 9), dtype=torch.long)
    torch.onnx.export(States(folder).eval(), (example,), full, input_names=["tokens"], dynamic_axes=shape, dynamo=False)
    quantize_dynamic(full, small, per_channel=True, reduce_range=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return {path.stem: onnxruntime.InferenceSession(path, options) for path in (full, small)}


def ours(engine: subprocess.Popen[str], texts: list[str]) -> None:
    assert engine.stdin and engine.stdout
    for text in texts:
        print(text, file=engine.stdin, flush=True)
        assert engine.stdout.readline()


def main() -> None:
    binary, folder = sys.argv[1:]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    command, pipe = [binary, "embeddings", "vectors"], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as engine,
    ):
        runtimes = sessions(folder, Path(scratch))
        for texts in (["word " * 16], ["word " * 86] * 8):
            tokens = tokenizer([f"passage: {text}" for text in texts], return_tensors="np")["input_ids"]
            sides: dict[str, Callable[[], object]] = {"ours": partial(ours, engine, texts)}
            sides |= {name: partial(session.run, None, {"tokens": tokens}) for name, session in runtimes.items()}
            times: dict[str, list[float]] = {name: [] for name in sides}
            for _ in range(ROUNDS):
                for name, side in sides.items():
                    start = time.perf_counter()
                    side()
                    times[name].append(1000 * (time.perf_counter() - start))
            print(tokens.shape, {name: round(statistics.median(own), 1) for name, own in times.items()})


if __name__ == "__main__":
    main()
