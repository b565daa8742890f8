import itertools
import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

from fusion.encoders.identity import CONFIG, DEFAULT_ENCODER, WEIGHTS, ModelUnavailable
from fusion.encoders.loader import EncoderLoader
from fusion.library import LIBRARY_VARIABLE, Library
from tests.encoders.fake import FakeEncoder, fake_library

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    """A GPU that is there but broken does not skip its tests: it fails them."""
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_library(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LIBRARY_VARIABLE, str(tmp_path_factory.mktemp("default-library")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real reports and exports, which is not part of the repository."""
    folder = Path(os.environ.get("FUSION_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set FUSION_DATA")
    return folder


@pytest.fixture(scope="session")
def real_encoder():
    """The default model, which is downloaded if it is not cached."""
    try:
        return EncoderLoader(DEFAULT_ENCODER).get()
    except ModelUnavailable as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of an untrained open_clip model, small enough to load in an instant."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    shape = {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 32, "patch_size": 8, "width": 64, "layers": 1},
        "text_cfg": {"context_length": 24, "width": 32, "heads": 2, "layers": 1},
    }
    folder = tmp_path_factory.mktemp("tiny-model")
    (folder / CONFIG).write_text(json.dumps({"model_cfg": shape}))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        save_file(open_clip.CLIP(**shape).state_dict(), folder / WEIGHTS)
    return folder


@pytest.fixture
def fake_encoder():
    return FakeEncoder()


@pytest.fixture
def library(tmp_path, fake_encoder):
    """An empty library with the fake encoder."""
    return fake_library(tmp_path / "library", fake_encoder)


@pytest.fixture
def starter_library(tmp_path, monkeypatch):
    """The default library at its first start, on a machine that has no model."""
    monkeypatch.setenv(LIBRARY_VARIABLE, str(tmp_path / "default"))
    monkeypatch.setenv("FUSION_MODEL", str(tmp_path / "no-model"))
    return Library()


@pytest.fixture
def jsonl(tmp_path):
    """Writes records to a new JSON Lines file in `tmp_path`. A string is written as it is."""
    numbers = itertools.count(1)

    def write(*records):
        path = tmp_path / f"records-{next(numbers)}.jsonl"
        lines = (one if isinstance(one, str) else json.dumps(one) for one in records)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write
