import string
from pathlib import Path

import pytest
from hypothesis import settings

from extraction.demo import demo_examples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public datasets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """An untrained one-layer BERT that knows the demo's characters, and has a window of 126 tokens."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = sorted(
        {c for example in demo_examples() for c in example.text} | set("好去昆明期试验在医院")
    )
    letters = [prefix + c for c in string.ascii_lowercase + string.digits for prefix in ("", "##")]
    words = dict.fromkeys(
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *letters, "oslo", "##bound"]
    )
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}, do_lower_case=False).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    # Small weights, so that a learning rate meant for a pretrained encoder moves them far enough.
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 128}
    BertModel(
        BertConfig(vocab_size=len(words), max_position_embeddings=128, initializer_range=0.002, **sizes)
    ).save_pretrained(folder)
    return folder
