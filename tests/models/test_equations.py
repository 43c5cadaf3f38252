"""Each paper's equations against a naive version on small tensors."""

import itertools
import math

import pytest
import torch
import transformers
from torch.testing import assert_close

from kg_pipeline.models.layers.bert import Bert
from kg_pipeline.models.layers.crf import Crf
from kg_pipeline.models.layers.dropout import Dropout
from kg_pipeline.models.layers.emrel import Attention, Fusion, TuckerCore, partial_label_loss
from kg_pipeline.models.layers.lstm import BiLstm
from kg_pipeline.models.layers.scoring import Targets
from tests.models.tiny import BERT, batch_of, record, tiny_network

TWO_OBJECTS = record(
    "Ann Roe visited Oslo and New York.", ("Ann Roe", "visited", "Oslo"), ("Ann Roe", "visited", "New York")
)
WORDS = [[0, 1], [3], [5, 6]]


@pytest.fixture(autouse=True)
def _seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def reading_of(network, config):
    batch, mentions, targets = batch_of([TWO_OBJECTS], config)
    return network.read(batch, network.encoder(batch), mentions), targets


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_bert_equals_the_one_in_transformers(model_type):
    config = transformers.AutoConfig.for_model(**BERT | {"model_type": model_type})
    theirs = transformers.AutoModel.from_config(config).eval()
    ours = Bert(BERT, dropout=0.1).eval()
    ours.load_pretrained(theirs)
    pieces = torch.randint(2, 1000, (2, 9))
    mask = torch.arange(9) < torch.tensor([[9], [5]])
    assert_close(ours(pieces, 0, mask)[mask], theirs(pieces, attention_mask=mask).last_hidden_state[mask])


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = Dropout(0.25)(torch.ones(200_000))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)


def test_bilstm_reads_each_row_both_ways_without_its_padding():
    lstm, inputs = BiLstm(5, 8), torch.randn(2, 6, 5)
    row = inputs[1:, :4]
    expected = torch.cat([lstm.forwards(row)[0], lstm.backwards(row.flip(1))[0].flip(1)], -1)
    assert_close(lstm(inputs, torch.tensor([6, 4]))[1:, :4], expected)


def test_crf_equals_brute_force():
    crf, emissions, lengths = Crf(3), torch.randn(2, 4, 3), [4, 2]
    crf.transitions.normal_(std=2)
    crf.openings.normal_()
    mask = torch.arange(4) < torch.tensor(lengths)[:, None]
    for row, length in enumerate(lengths):
        scores = {
            tags: crf.openings[tags[0]]
            + sum(crf.transitions[a, b] for a, b in itertools.pairwise(tags))
            + sum(emissions[row, i, tag] for i, tag in enumerate(tags))
            for tags in itertools.product(range(3), repeat=length)
        }
        best = max(scores, key=scores.get)
        decoded = crf.viterbi(emissions, mask)
        assert tuple(decoded[row, :length]) == best
        assert_close(crf.score(emissions, torch.from_numpy(decoded), mask)[row], scores[best])
        assert_close(crf.log_partition(emissions, mask)[row], torch.stack([*scores.values()]).logsumexp(0))


def test_smhsa_heads_loss_and_span_intensity():
    network, config = tiny_network(scorer="smhsa", attention="softmax")
    reading, targets = reading_of(network, config)
    scorer, n_words = network.scorer, 8
    hidden = scorer.hidden(reading.states[0, :n_words])
    loss = 0
    for m in range(3):
        rows = slice(8 * m, 8 * m + 8)
        queries, keys = hidden @ scorer.queries.weight[rows].T, hidden @ scorer.keys.weight[rows].T
        attention = (queries @ keys.T / math.sqrt(8)).softmax(1)
        for i, j in itertools.product(range(n_words), repeat=2):
            is_true = m == 1 and i in WORDS[0] and j in WORDS[1] + WORDS[2]
            loss -= torch.log(1e-6 + (attention[i, j] if is_true else 1 - attention[i, j]))
        for a, b in itertools.permutations(range(3), 2):
            intensity = sum(attention[i, j] for i in WORDS[a] for j in WORDS[b]) / len(WORDS[a])
            assert_close(scorer(reading).logits[0, a, b, m].sigmoid(), intensity)
    assert_close(scorer.loss(reading, targets), loss, rtol=1e-3, atol=0)


@pytest.mark.parametrize(("attention", "fits_two_objects"), [("softmax", False), ("sigmoid", True)])
def test_only_the_papers_softmax_limits_a_subject_to_one_object(attention, fits_two_objects):
    network, config = tiny_network(scorer="smhsa", attention=attention)
    reading, targets = reading_of(network, config)
    optimizer = torch.optim.Adam(network.scorer.parameters(), 0.01)
    with torch.enable_grad():
        for _ in range(150):
            optimizer.zero_grad()
            network.scorer.loss(reading, targets).backward()
            optimizer.step()
    assert bool((network.scorer(reading).logits[0, 0, 1:3, 1] > 0).all()) == fits_two_objects


def naive_attention(layer, targets, sources):
    queries, (keys, values) = layer.queries(targets), layer.sources(sources).chunk(2, -1)
    heads = zip(*(x.chunk(4, -1) for x in (queries, keys, values)), strict=True)
    attended = targets + torch.cat([(q @ k.T / math.sqrt(q.shape[1])).softmax(1) @ v for q, k, v in heads], 1)
    return layer.norm(attended + layer.feed_forward(attended))


def test_emrel_attention_ignores_masked_sources():
    layer, targets, sources = Attention(8, 6), torch.randn(1, 3, 8), torch.randn(1, 5, 6)
    mask = torch.arange(5)[None] < 4
    assert_close(layer(targets, sources, mask)[0], naive_attention(layer, targets[0], sources[0, :4]))


def test_emrel_fusion_has_all_five_attentions():
    fusion = Fusion(8, 6)
    s, r, o, h = torch.randn(3, 8), torch.randn(4, 8), torch.randn(3, 8), torch.randn(7, 6)
    fused = sum(
        naive_attention(layer, r, x) for layer, x in [(fusion.s2r, s), (fusion.o2r, o), (fusion.c2r, h)]
    )
    expected = naive_attention(fusion.r2s, s, r), fusion.norm(fused), naive_attention(fusion.r2o, o, r)
    actual = fusion(s[None], r[None], o[None], h[None], None, None)
    assert_close([x[0] for x in actual], list(expected))


@pytest.mark.parametrize("n_groups", [1, 4])
def test_tucker_alignment_and_its_grouped_form(n_groups):
    core, size = TuckerCore(8, n_groups), 8 // n_groups
    s, o, r = torch.randn(3, 8)
    expected = core.scale * sum(
        core.core[n, a, b, c] * s[n * size + a] * o[n * size + b] * r[n * size + c]
        for n in range(n_groups)
        for a, b, c in itertools.product(range(size), repeat=3)
    )
    assert_close(core(s[None, None], o[None, None])[0, 0, 0] @ r, expected)


@pytest.mark.parametrize("coverage", [1.0, 0.4])
def test_an_unlabelled_cell_has_probability_one_minus_coverage_times_p(coverage):
    logits, true = torch.randn(1, 2, 2, 3) * 3, (torch.rand(1, 2, 2, 3) < 0.4).float()
    p = logits.sigmoid()
    expected = -(true * p.log() + (1 - true) * (1 - coverage * p).log())
    actual = partial_label_loss(logits, Targets(true, torch.full((1, 3), coverage), None))
    assert_close(actual, expected, atol=1e-4, rtol=1e-4)
