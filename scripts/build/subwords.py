"""Rebuild the subword vectors in shem/nn/data from all-MiniLM-L6-v2.

    python scripts/build/subwords.py

The encoder reads each subword alone. Its outputs are reduced to their main components, partly
whitened so that unrelated words are nearly orthogonal, and stored in eight bits.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = Path(__file__).parents[2] / "shem" / "nn" / "data"
WIDTH = 256


@torch.inference_mode()
def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(SOURCE)
    encoder = AutoModel.from_pretrained(SOURCE).eval()
    ids = torch.arange(tokenizer.vocab_size)
    first, last = torch.full_like(ids, tokenizer.cls_token_id), torch.full_like(ids, tokenizer.sep_token_id)
    sentences = torch.stack([first, ids, last], dim=1)
    vectors = torch.cat([encoder(batch).last_hidden_state.mean(1) for batch in sentences.split(1024)])

    vectors -= vectors.mean(0)
    components, spread, _ = torch.linalg.svd(vectors, full_matrices=False)
    vectors = components[:, :WIDTH] * spread[:WIDTH].sqrt()
    step = vectors.abs().amax(1, keepdim=True) / 127
    save_file(
        {"codes": (vectors / step).round().to(torch.int8).contiguous(), "step": step.squeeze(1)},
        FOLDER / "subwords.safetensors",
    )
    pieces = tokenizer.convert_ids_to_tokens(ids.tolist())
    (FOLDER / "subwords.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
