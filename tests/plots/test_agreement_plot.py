import numpy as np
from matplotlib.colors import to_hex

from fusion.models.spaces import Agreement
from fusion.plots.agreement import draw
from fusion.plots.palette import LIGHT
from fusion.ui.labels import PARTS


def test_each_pair_shows_all_of_its_correlations_in_both_of_its_colours():
    agreements = [
        Agreement(("photo", "facts"), np.array([0.5, -0.75, 0.25], np.float32), 12),
        Agreement(("text", "facts"), np.array([1, 0.5, 0], np.float32), 90),
    ]
    for axes, agreement in zip(draw(agreements, PARTS).axes, agreements, strict=True):
        fill, edge = axes.patches
        np.testing.assert_array_equal(edge.get_data().values, agreement.correlations)
        hues = [to_hex(fill.get_facecolor()), to_hex(edge.get_edgecolor())]
        assert hues == [LIGHT[modality] for modality in agreement.pair]
        assert axes.get_ylim()[0] < -0.75
