"""An encoder that trains in seconds, for runs that test the site and not the model."""

import subprocess
import sys
from pathlib import Path

from tools.live import ROOT


def make_tiny_encoder(folder: Path) -> Path:
    """In a process of its own, which gives torch's memory back."""
    subprocess.run([sys.executable, "-m", "tools.tiny_encoder", str(folder)], check=True, cwd=ROOT)
    return folder


def main(folder: str) -> None:
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer, logging

    logging.disable_progress_bar()
    digits = [prefix + digit for digit in "0123456789" for prefix in ("", "##")]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"青禾位于合肥，第批条。", *digits]
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}, do_lower_case=False).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    shape = sizes | {"vocab_size": len(words), "max_position_embeddings": 64}
    BertModel(BertConfig.from_dict(shape)).save_pretrained(folder)


if __name__ == "__main__":
    main(sys.argv[1])
