from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
import xgi
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from fusion.models.hypergraph import Prediction
from fusion.plots.hypergraph import export, hulls, incidence, library_map, weights
from fusion.plots.hypergraph.canvas import figure_of, fit, width_of
from fusion.plots.hypergraph.layout import Layout
from fusion.plots.hypergraph.outlines import outline
from fusion.reports import FusionError, Photo, Report
from fusion.search.graph.results import Hyperedge, LibraryMap, Neighbourhood, Node, Region
from tests.encoders.fake import paint

MODALITIES = ("photo", "text", "facts")
ODDS = Prediction({"Minor": 0.7, "None": 0.3}, {"Minor": 0.4, "None": 0.6}, 0.6, 1.0, 0.5, True)
TITLES = [
    "W" * 300,
    r"Cost $5 and $\frac{ <script>x</script> --> &",
    "直升机坠毁",
    "Cessna 172 " * 9,
]


def neighbourhood(k=5, hops=2, seed=0):
    """Hyperedges that overlap at random, round a query."""
    random, count, edges = np.random.default_rng(seed), 1, []
    for hop in range(1, hops + 1):
        for modality in MODALITIES:
            owner = 0 if hop == 1 else int(random.integers(1, count))
            old = [n for n in random.permutation(count)[: k // 3].tolist() if n not in (0, owner)]
            new = range(count, count := count + k - len(old))
            shared = (("main rotor blades", k), ("mountainous terrain", 2))
            edges.append(Hyperedge(modality, (owner, *old, *new), hop, shared))
    reports = [None, *(Report(f"R{n}", title=TITLES[n % 4]) for n in range(1, count))]
    nodes = tuple(Node(report, 1, ODDS, influence=1 / count) for report in reports)
    return Neighbourhood(nodes, tuple(edges), MODALITIES, k, hops, "spectral", "damage")


def drawn(near):
    return figure_of(hulls.panel(near, Layout.of(near)))


def named(figure, start):
    return figure.findobj(lambda artist: (artist.get_gid() or "").startswith(start))


def assert_readable(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = [text for axes in figure.axes for text in axes.texts if text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent(renderer)) for text in texts]
    assert boxes
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
    assert all(figure.bbox.count_contains(box.corners()) == 4 for _, box in boxes)


@pytest.mark.parametrize(("k", "hops"), [(1, 1), (5, 2), (12, 3)])
def test_no_label_overlaps_another_or_leaves_the_figure(k, hops):
    near = neighbourhood(k, hops)
    assert_readable(drawn(near))
    assert_readable(figure_of(incidence.panel(near)))
    assert_readable(figure_of(incidence.scores(near)))


@pytest.mark.parametrize("seed", range(3))
def test_a_hull_holds_its_members_and_its_name(seed):
    near = neighbourhood(8, 2, seed)
    layout = Layout.of(near)
    for edge, name, spine in zip(near.hyperedges, layout.names, layout.spines, strict=True):
        inside = np.vstack([layout.nodes[list(edge.members)], name])
        assert outline(inside, spine, 0).contains_points(inside).all()


def test_switching_a_modality_off_takes_its_hulls_away_and_moves_nothing():
    near = neighbourhood()
    fewer = replace(near, modalities=("text",))
    whole, part = drawn(near), drawn(fewer)
    assert (len(named(whole, "hull-")), len(named(part, "hull-"))) == (6, 2)
    assert whole.bbox.bounds == part.bbox.bounds
    labels = [
        {(t.get_text(), t.get_position()) for t in figure.axes[0].texts if t.get_ha() == "center"}
        for figure in (whole, part)
    ]
    assert len(labels[1]) == len(fewer.shown_nodes) + 2 * 2
    assert labels[1] < labels[0]


def test_the_incidence_view_marks_exactly_the_members():
    near = neighbourhood()
    columns = named(figure_of(incidence.panel(near)), "column-")
    levels = sorted({y for column in columns for y in column.get_offsets()[:, 1]})
    place_at = dict(zip(levels, incidence.rows(near), strict=True))
    marked = [tuple(place_at[y] for y in column.get_offsets()[:, 1]) for column in columns]
    assert marked == [edge.members for edge in near.hyperedges]


def test_photos_become_thumbnails_and_a_lost_one_is_passed_over(tmp_path):
    near, red = neighbourhood(3, 1), paint(tmp_path / "red.png", "red")
    nodes = list(near.nodes)
    for place, file in ((1, red), (2, tmp_path / "gone.png")):
        nodes[place] = replace(nodes[place], report=Report(f"P{place}", photos=(Photo(file),)))
    near = replace(near, nodes=tuple(nodes))
    assert len(figure_of(hulls.panel(near, Layout.of(near), red)).axes[0].images) == 2


@given(st.text(max_size=200), st.integers(1, 3))
def test_any_text_fits_its_place(text, count):
    lines = fit(text, 1.3, 8, count).split("\n")
    assert len(lines) <= count
    assert all(width_of(line, 8) <= 1.3 + 1e-9 for line in lines)


def test_xgi_reads_back_what_is_shown(tmp_path):
    near = replace(neighbourhood(), modalities=("photo", "facts"))
    export(near, tmp_path / "near.json")
    read = xgi.read_hif(tmp_path / "near.json")
    ids = [node.id or "(query)" for node in near.nodes]
    edges = list(near.shown_edges.values())
    assert read.edges.members() == [{ids[member] for member in edge.members} for edge in edges]
    assert read.edges.attrs("modality").aslist() == [edge.modality for edge in edges]
    assert read.num_nodes == len(near.shown_nodes)
    assert read.nodes["R1"]["title"] == TITLES[1]


def test_pictures_are_whole_files_in_which_markup_stays_text(tmp_path):
    near = neighbourhood(3, 1)
    export(near, tmp_path / "near.PNG")
    export(near, tmp_path / "near.svg")
    with Image.open(tmp_path / "near.PNG") as picture:
        assert picture.format == "PNG"
    tags = {
        element.tag.partition("}")[2] for element in ElementTree.parse(tmp_path / "near.svg").iter()
    }
    assert "path" in tags
    assert "script" not in tags


def test_a_centre_without_neighbours_is_still_drawn():
    near = neighbourhood()
    alone = replace(near, nodes=near.nodes[:1], hyperedges=())
    assert_readable(figure_of(hulls.panel(alone, Layout.of(alone)), incidence.panel(alone)))


@pytest.mark.parametrize(("name", "cause"), [("a.pdf", "must end in"), ("no/a.json", "written")])
def test_a_file_that_cannot_be_made_says_why(tmp_path, name, cause):
    with pytest.raises(FusionError, match=cause):
        export(neighbourhood(1, 1), tmp_path / name)


@pytest.mark.parametrize("count", [50, 5000])
def test_the_map_has_every_report_once_and_a_large_one_is_a_picture(count):
    random = np.random.default_rng(0)
    regions = tuple(Region(f"landing gear, runway {n}", (0.5 + n / 99, 0.5)) for n in range(9))
    marked = tuple((node, (0.5, 0.5)) for node in neighbourhood().nodes[:3])
    values, codes = (*TITLES, *"abcdef"), np.arange(count) % 11 - 1
    chart = LibraryMap(random.random((count, 2)), "make", values, codes, regions, marked)
    figure = library_map.draw(chart, "Make")
    sizes = [len(points.get_xdata()) for points in named(figure, "points-")]
    assert (len(sizes), sum(sizes)) == (9, count)
    assert sizes[-1] == (codes < 0).sum()
    assert len(named(figure, "nearest")[0].get_xdata()) == 2
    assert bool(figure.axes[0].get_rasterization_zorder()) == (count == 5000)
    assert_readable(figure)


def test_predictions_are_drawn_with_and_without_the_weight():
    figure = weights.predictions({"Damage": ODDS})
    lengths = np.array([bar.get_width() for bar in figure.axes[0].patches])
    assert lengths / lengths[0] * 0.7 == pytest.approx([0.7, 0.4, 0.3, 0.6])
    assert_readable(figure)


def test_the_spread_counts_every_report_even_if_all_weigh_the_same():
    axes = weights.spread(np.full(30, 0.5, np.float32), 0.5, "$R1$").axes[0]
    assert axes.patches[0].get_data().values.sum() == 30
    assert axes.lines[0].get_xdata()[0] == 0.5
