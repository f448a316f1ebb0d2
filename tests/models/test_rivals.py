"""A pair draws on the other pairs of its mentions, and its score is the same however it is asked for."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoProcessor

import hf_relx
from hf_relx import Extractor
from hf_relx.features.spans import pair_parts, rivalries
from hf_relx.models.parts.span_model import Rivals
from tests import toy

CROWDED = toy.record(
    *(("Mei", "PER"), " runs ", ("Norvik", "ORG"), ", says ", ("Kofi", "PER")),
    *(" in ", ("Oslo", "LOC"), " and ", ("Lima", "LOC"), "."),
)


def scores(prediction):
    return {frozenset((each["head"], each["tail"])): each["score"] for each in prediction["relations"]}


def test_a_pair_reads_the_sum_of_the_other_pairs_of_each_mention():
    pairs, relatable = np.array([[0, 1], [0, 2], [1, 2], [2, 3], [4, 5]]), np.array([True, True, True, False, True])
    rivals, features = Rivals(7, 0.1).eval(), torch.randn(5, 7, generator=torch.Generator().manual_seed(0))
    sent = rivals.messages(features).relu().view(5, 2, -1)
    expected = torch.zeros_like(sent)
    for pair, side, other, its_side in np.ndindex(5, 2, 5, 2):
        if pair != other and relatable[pair] and relatable[other] and pairs[pair, side] == pairs[other, its_side]:
            expected[pair, side] += sent[other, its_side]
    found = rivals(features, torch.from_numpy(rivalries(pairs, relatable)))
    torch.testing.assert_close(found, expected.log1p().flatten(1))
    assert found[:3].any(1).all() and not found[3:].any()


def test_listed_pairs_and_the_processor_score_as_the_whole_sentence_does(trained):
    extractor = Extractor.from_pretrained(trained("cnn"), threshold=0)
    assert extractor.settings.weighs_rivals
    whole, listed = extractor.predict([CROWDED, CROWDED | {"pairs": [[1, 0], [2, 3]]}])
    assert listed["pairs"] == [[1, 0], [2, 3]] and len(scores(whole)) > 2
    assert scores(listed) == pytest.approx({pair: scores(whole)[pair] for pair in map(frozenset, listed["pairs"])})

    # Prediction leaves out the pair of two places, and the processor does not.
    processor = AutoProcessor.from_pretrained(trained("cnn"))
    logits = extractor.backend.model(**processor(CROWDED)).logits.detach()
    (scored,) = extractor.predictor()._score(extractor.featurizer.analyser.examples([CROWDED], 0))
    assert len(scored.logits) < len(logits) == 10
    assert scored.logits[0] == pytest.approx(logits[0].numpy(), abs=1e-4)


def test_the_processor_brings_the_rivals_of_listed_pairs_and_of_small_examples(trained):
    processor, model = AutoProcessor.from_pretrained(trained("cnn")), AutoModel.from_pretrained(trained("cnn"))
    whole = model(**processor(CROWDED)).logits
    one_each = processor.encode([CROWDED], max_pairs=1)
    assert len(one_each) == 10
    torch.testing.assert_close(model(**processor.collate(one_each)).logits, whole)
    torch.testing.assert_close(model(**processor(CROWDED | {"pairs": [[0, 3]]})).logits, whole[2:3])


def test_an_export_never_parts_rivals(trained):
    processor = AutoProcessor.from_pretrained(trained("cnn"))
    inputs = processor([CROWDED | {"id": "a"}, CROWDED | {"id": "b"}], return_tensors="np")["inputs"]
    parts = list(pair_parts(inputs, 1))
    first = [part["pair_rivalries"] for part in parts[: len(parts) // 2]]
    assert len(first[0]) >= 9 and sum(map(len, first)) == 10
    assert [part["pair_rivalries"].tolist() for part in parts[len(first) :]] == [each.tolist() for each in first]


@pytest.mark.parametrize(("base", "finds"), [("cnn", False), ("cnn:given", True)])
def test_a_model_gains_or_loses_rivals_and_keeps_the_rest_of_the_decoder(base, finds, trained):
    model, _ = hf_relx.build_model(toy.records(30), init_from=str(trained(base)), find_mentions=finds)
    ours, theirs = model.heads[0][1].weight, Extractor.from_pretrained(trained(base)).backend.model.heads[0][1].weight
    common = min(ours.shape[1], theirs.shape[1])
    assert model.settings.weighs_rivals == finds == (ours.shape[1] > common)
    assert torch.equal(ours[:, :common], theirs[:, :common]) and not ours[:, common:].any()
