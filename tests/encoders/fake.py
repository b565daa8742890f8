"""An encoder that needs no model: a text is its words, and a photo the name of its colour."""

import re
import zlib
from dataclasses import astuple

import numpy as np
from PIL import Image, ImageColor

from fusion.encoders.identity import EncoderIdentity
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.passages import split_passages
from fusion.library import Library
from fusion.reports.arrays import unit

FAKE = EncoderIdentity("/no/such/fake-model", "", "fake")
COLOURS = ("red", "green", "blue", "yellow", "black", "white")
WORDS_TO_A_PASSAGE = 12


class FakeEncoder:
    """`texts` and `photos` list what it has been given."""

    def __init__(self, width=256, views=2):
        self.width = width
        self.views = views
        self.texts = []
        self.photos = []

    def encode_photos(self, photos):
        names = [_colour_of(photo) for photo in photos]
        self.photos += names
        return np.stack([np.tile(self._vector(name), (self.views, 1)) for name in names])

    def encode_texts(self, texts):
        self.texts += texts
        return np.stack([self._vector(text) for text in texts])

    def split(self, text):
        return list(split_passages(text, lambda word: 1, WORDS_TO_A_PASSAGE))

    def _vector(self, text):
        vector = np.zeros(self.width, np.float32)
        for word in re.findall(r"\w+", text.lower()) or [""]:
            seed = zlib.crc32(word.encode())
            vector[[seed % self.width, seed // self.width % self.width]] += 1, -1 if seed & 1 else 2
        return unit(vector)


def fake_library(folder, encoder=None):
    """The library in this folder, new or not, with a fake encoder."""
    library = Library(folder)
    library.store.adopt_encoder(astuple(FAKE))
    library.model = EncoderLoader(FAKE, encoder or FakeEncoder())
    return library


def paint(path, colour, size=(48, 32)):
    """Saves a picture of one colour, and returns its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(path)
    return path


def _colour_of(photo):
    mean = np.asarray(photo).mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.abs(mean - ImageColor.getrgb(name)).sum())
