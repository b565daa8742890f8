from io import BytesIO

import numpy as np
from matplotlib.patches import PathPatch
from PIL import Image

from fusion.models.associations import Associations, Hyperedge, Keyword, Sighting, VisualWord
from fusion.plots.hypernetwork import describe, draw

MONEY = r"$\nonsense{ cost$"
ASSOCIATIONS = Associations(
    (Keyword("snow", 1.0), Keyword(MONEY, 0.4)),
    (
        Sighting(VisualWord(7, "ice", 1.0, np.zeros(2)), photo=0, view=1),
        Sighting(VisualWord(3, "rotor", 0.5, np.zeros(2)), photo=1, view=9),
    ),
    (Hyperedge((7, 3), ("snow",), 1.0), Hyperedge((3,), ("snow", MONEY), 0.3)),
)


def photos():
    first, second = Image.new("RGB", (70, 70)), Image.new("RGB", (70, 70))
    first.paste("red", (0, 0, 35, 35))
    second.paste("blue", (35, 35, 70, 70))
    return [first, second]


def test_each_membership_is_a_line_and_each_visual_word_its_part_of_its_photo():
    [axes] = draw(ASSOCIATIONS, photos()).axes
    assert sum(isinstance(patch, PathPatch) for patch in axes.patches) == 6
    assert len(axes.collections) == 2
    colours = [image.get_array().mean(axis=(0, 1)).tolist() for image in axes.images]
    assert colours == [[255, 0, 0], [0, 0, 255]]


def test_dollars_stay_text():
    figure = draw(ASSOCIATIONS, photos())
    figure.savefig(BytesIO(), format="svg")
    assert MONEY in [text.get_text() for text in figure.axes[0].texts]


def test_the_words_say_what_the_lines_show():
    assert describe(ASSOCIATIONS) == [
        "“ice” (top left) with “rotor” (bottom right, photo 2) led to snow.",
        f"“rotor” (bottom right, photo 2) led to snow, {MONEY}.",
    ]


def test_visual_words_of_one_name_are_shown_as_the_strongest():
    twin = Sighting(VisualWord(5, "ice", 0.2, np.zeros(2)), photo=0, view=0)
    edges = (Hyperedge((7, 5), ("snow",), 1.0), Hyperedge((5,), (MONEY,), 0.3))
    twins = Associations(ASSOCIATIONS.keywords, (*ASSOCIATIONS.sightings, twin), edges)
    assert len(draw(twins, photos()).axes[0].images) == 2
    assert describe(twins) == ["“ice” (top left) led to snow.", f"“ice” (top left) led to {MONEY}."]
