import json
from collections import Counter

import pytest

from extraction.__main__ import main
from extraction.demo import demo_examples
from extraction.formats import jsonl
from extraction.models.tagger import Tagger


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_encoder):
    folder, examples = tmp_path_factory.mktemp("commands"), demo_examples()
    for name, part in (("train", examples[:300]), ("dev", examples[300:])):
        (folder / name).write_bytes(b"".join(jsonl.write(part, Counter())))
    main(
        [
            "train",
            f"{folder}/train",
            f"--dev={folder}/dev",
            f"--out={folder}/model",
            f"--encoder={tiny_encoder}",
        ]
    )
    return folder


def test_train_predict_and_score(folder, capsys):
    main(["predict", f"{folder}/model", f"{folder}/dev"])
    output = capsys.readouterr().out
    records = [json.loads(line) for line in output.splitlines()]
    assert [record["id"] for record in records] == [example.id for example in demo_examples()[300:]]
    assert all(0 < entity["confidence"] <= 1 for record in records for entity in record["entities"])
    (folder / "predicted").write_text(output, encoding="utf-8")
    main(["score", f"{folder}/dev", f"{folder}/predicted", "--json"])
    f1 = json.loads(capsys.readouterr().out)["strict"]["f1"]
    card = json.loads((folder / "model/quandian.json").read_bytes())
    assert f1 > 0.5
    assert card["scores"]["strict"]["f1"] == pytest.approx(f1, abs=0.03)
    assert card["calibrated"]


def test_prediction_covers_long_and_empty_texts(folder):
    text = "青禾科技宣布将在合肥建设新的研发中心。" * 60
    long, empty = Tagger.load(folder / "model").predict([text, " "])
    assert long.entities[-1].end > len(text) - 20
    assert len(set(long.entities)) == len(long.entities) >= 60
    assert empty.entities == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train {0}/train --out {0}/model", "not empty"),
        ("train {0}/train --out {0}/new --encoder {0}", "does not hold an encoder"),
        ("predict {0} {0}/dev", "not a model folder"),
        ("score {0}/train {0}/dev", "same texts"),
        ("convert {0}/missing", "No such file"),
    ],
)
def test_mistakes_end_with_one_message(folder, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(arguments.format(folder).split())


def test_simulate_compares_strategies_and_draws_them(folder, tiny_encoder, capsys):
    options = f"--sizes 20 40 --limit 120 --encoder {tiny_encoder} --plot {folder}/plot.svg"
    options += " --strategies random spread questions"
    main(f"simulate {folder}/train --test {folder}/dev {options}".split())
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[:2] for row in rows[:4]] == [
        ["random", "20"],
        ["random", "40"],
        ["spread", "20"],
        ["spread", "40"],
    ]
    assert int(rows[1][2]) > int(rows[0][2])
    assert (folder / "plot.svg").read_text().count("<polyline") == 6
