import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from fusion.methods.bi_rank import BiRankLoss


def by_loops(loss, images, texts, groups):
    """The paper's equations, one term at a time."""

    def distance(a, b):
        return 1 - float(a @ b)

    def one_way(i, queries, answers):
        matched = distance(queries[i], answers[i]) + loss.margin
        others = [j for j in range(len(groups)) if groups[j] != groups[i]]
        others.sort(key=lambda j: distance(queries[i], answers[j]))
        total = 0
        for j in others[: loss.negatives]:
            if (violation := matched - distance(queries[i], answers[j])) > 0:
                total += loss.across * violation
                total += loss.within * max(0, matched - distance(answers[i], answers[j]))
        return total / loss.negatives

    return sum(
        loss.image_to_text * one_way(i, images, texts)
        + loss.text_to_image * one_way(i, texts, images)
        for i in range(len(groups))
    ) / len(groups)


@given(
    seed=st.integers(0, 10_000),
    groups=st.lists(st.integers(0, 4), min_size=1, max_size=9),
    loss=st.builds(
        BiRankLoss,
        margin=st.sampled_from([0.1, 0.6]),
        negatives=st.sampled_from([1, 3, 50]),
        across=st.sampled_from([1.0, 0.3]),
        within=st.sampled_from([0.0, 0.5]),
        image_to_text=st.sampled_from([1.0, 0.7]),
    ),
)
def test_the_loss_equals_the_equations_written_as_loops(seed, groups, loss):
    noise = torch.randn(2, len(groups), 3, generator=torch.Generator().manual_seed(seed))
    images, texts = normalize(noise.double(), dim=2)
    expected = by_loops(loss, images, texts, groups)
    assert loss(images, texts, torch.tensor(groups)).item() == pytest.approx(expected)


def test_pairs_of_one_group_are_not_pushed_apart():
    same = normalize(torch.ones(4, 3)).requires_grad_()
    assert BiRankLoss()(same, same, torch.arange(4)) > 0
    loss = BiRankLoss()(same, same, torch.zeros(4))
    loss.backward()
    assert loss == 0
    assert not same.grad.any()
