import pytest
import torch
from transformers import AutoModel, AutoTokenizer, pipeline

import hf_relx
from tests import toy

both_backbones = pytest.mark.parametrize("kind", ["wordpiece", "bpe"])


@both_backbones
def test_one_pass_gives_what_the_backbone_and_plain_pooling_give(kind, tiny, parts):
    row = toy.record("today ", ("Ida Voss", "PER"), " runs ", ("Norvik", "ORG"), " quietly in ", ("Limas", "LOC"))
    model, processor = hf_relx.build_model(toy.records(6), **tiny(f"transformer:{kind}"))
    passes = []
    model.backbone.register_forward_hook(lambda *_: passes.append(1))
    pooled = model.eval().encode(processor(row)["inputs"]).shared
    assert (len(passes), len(pooled)) == (1, 3)

    encoded = AutoTokenizer.from_pretrained(parts / kind)(" " + row["text"], return_offsets_mapping=True)
    states = AutoModel.from_pretrained(parts / kind)(torch.tensor([encoded["input_ids"]]))[0][0]

    def pool(start, end):
        return states[[start + 1 < last <= end + 1 for _, last in encoded["offset_mapping"]]].amax(0)

    first, last = row["entities"][0], row["entities"][2]
    spans = [(first["start"], first["end"]), (last["start"], last["end"]), (first["end"], last["start"])]
    torch.testing.assert_close(pooled[1, : 3 * 32], torch.cat([pool(*span) for span in spans]))


@both_backbones
def test_a_sentence_far_past_the_backbones_limit_is_read_in_windows(kind, trained, caplog):
    filler = " and again" * 150
    row = toy.record(("Oslo", "LOC"), filler, " ", ("Mei", "PER"), " runs ", ("Norvik", "ORG"), filler)
    extract = pipeline("relation-extraction", model=str(trained(f"transformer:{kind}")))
    batch = extract.processor(row)
    assert len(batch["labels"]) == 1
    assert 56 < batch["inputs"]["input_ids"].shape[1] <= (64 if kind == "wordpiece" else 62)
    assert extract.model(**batch).logits.isfinite().all()
    assert "record 'r': 2 pairs do not fit in a window" in caplog.text


def test_a_special_tokens_name_in_the_text_is_text(trained):
    processor = pipeline("relation-extraction", model=str(trained("transformer:bpe"))).processor
    row = toy.record(("Mei", "PER"), " [SEP] ", ("Norvik", "ORG"), tokens=[[0, 3], [4, 9], [10, 16]])
    assert processor(row)["inputs"]["input_ids"][0].tolist().count(2) == 1


@both_backbones
def test_characters_without_word_pieces_shift_no_mention(kind, trained, parts):
    row = toy.record("\u200b \n ", ("Ida Voss", "PER"), " \u00ad runs\n", ("Norvik", "ORG"), " today.")
    inputs = pipeline("relation-extraction", model=str(trained(f"transformer:{kind}"))).processor(row)["inputs"]
    first, second, *_ = inputs["input_ids"][0, inputs["pooled_pieces"]].tensor_split(inputs["pooled_starts"][1:])
    tokenizer = AutoTokenizer.from_pretrained(parts / kind)
    assert [first.tolist(), second.tolist()] == tokenizer([" Ida Voss", " Norvik"], add_special_tokens=False).input_ids
