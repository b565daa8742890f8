import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fusion.methods import rrf
from fusion.methods.rrf import Branch, Layout, RecurrentResidualFusion, RRFNet


@given(width=st.integers(1, 40), size=st.sampled_from([1e-3, 1.0, 1e3]), seed=st.integers(0, 99))
def test_an_untrained_identity_branch_only_rescales(width, size, seed):
    vectors = size * np.random.default_rng(seed).normal(size=(5, width))
    branch = Branch(Layout.identity(width, hidden=8))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(branch.embed(vectors), unit, atol=1e-6)
    np.testing.assert_allclose(branch.train()(torch.tensor(vectors).float()).data, unit, atol=1e-6)


def test_the_block_fuses_every_pass_of_one_shared_layer():
    torch.manual_seed(0)
    block = RecurrentResidualFusion(width=5, passes=4).double()
    for parameter in block.parameters():
        torch.nn.init.uniform_(parameter, -0.5, 1)
    inputs = torch.randn(12, 5).double()

    def standardised(values, norm, over):
        spread = (values.var(over, correction=0) + norm.eps).sqrt()
        return (values - values.mean(over)) / spread * norm.weight + norm.bias

    states = [inputs]
    for norm in block.norms:
        layer = states[-1] @ block.shared.weight.T + block.shared.bias
        states.append(states[-1] + standardised(layer, norm, 0).relu())
    fused = torch.stack(states[1:], dim=2) @ block.weights + block.bias
    expected = standardised(fused, block.fused_norm, (0, 1)).relu()
    assert expected.any()
    torch.testing.assert_close(block(inputs), expected)


@pytest.mark.parametrize("passes", [0, 4])
def test_the_paper_branch_and_its_baseline_have_four_layers(passes):
    branch = Branch(Layout(10, passes=passes))
    widths = [m.out_features for m in branch.modules() if isinstance(m, torch.nn.Linear)]
    assert widths == [2048, 512, 512, 512]
    assert isinstance(branch.third, RecurrentResidualFusion) == bool(passes)


@pytest.mark.parametrize("passes", [0, 4])
def test_the_paper_branch_starts_with_more_of_its_input_geometry_than_random_layers(passes):
    torch.manual_seed(0)
    vectors = torch.nn.functional.normalize(torch.randn(300, 32))
    branch = Branch(Layout(32, 128, 64, 64, dropout=0, passes=passes))

    def distances_kept():
        return np.corrcoef(torch.pdist(vectors), torch.pdist(branch(vectors).data))[0, 1]

    kept = distances_kept()
    for module in branch.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
    assert kept > 1.5 * distances_kept() > 0


def test_a_row_is_embedded_regardless_of_its_neighbours(monkeypatch):
    branch = Branch(Layout(6, 16, 8, 4)).train()
    vectors = np.random.default_rng(0).normal(size=(7, 6))
    alone = [branch.embed(row[None])[0] for row in vectors]
    monkeypatch.setattr(rrf, "ROWS_AT_ONCE", 3)
    np.testing.assert_allclose(branch.embed(vectors), alone, atol=1e-5)
    assert branch.embed(vectors[:0]).shape == (0, 4)


def test_mismatched_widths_are_named():
    with pytest.raises(ValueError, match=r"rows of 4, got shape \(2, 3\)"):
        Branch(Layout.identity(4)).embed(np.ones((2, 3)))
    with pytest.raises(ValueError, match="4 and 6"):
        RRFNet(Layout.identity(4), Layout.identity(6))
    with pytest.raises(ValueError, match="4 inputs, 512 outputs"):
        Layout(4, residual=True)
