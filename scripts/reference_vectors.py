#!/usr/bin/env python3
"""Prints what sentence-transformers makes of a few texts: reference_vectors.py [MODEL]

The default model's are tests/fixtures/reference-vectors.json.
"""

import json
import sys

from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]

TEXTS = [
    ("query", "Who has a kid?"),
    ("query", "Where did we leave the ferrywoman's green lantern?"),
    ("passage", "Mara"),
    ("passage", "Ölmühle: Die Königin zahlt 12 Taler. 古老的巨龙沉睡 🐉"),
    ("passage", "The bell rang for the third night, and Odalys turned the ferry back in midstream. " * 6),
]


def main() -> None:
    name = sys.argv[1] if sys.argv[1:] else "intfloat/e5-small-v2"
    model = SentenceTransformer(name, device="cpu")
    cases = []
    for role, text in TEXTS:
        vector = model.encode(f"{role}: {text}" if "e5-" in name else text, normalize_embeddings=True)
        case = {"role": role, "text": text, "vector": [round(float(value), 4) for value in vector]}
        cases.append(json.dumps(case, ensure_ascii=False, separators=(",", ":")))
    print("[" + ",\n".join(cases) + "]")


if __name__ == "__main__":
    main()
