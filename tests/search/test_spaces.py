"""DPLSC and CCA as search spaces, in a library whose colours, makes and stories go together."""

import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from fusion import FusionError
from fusion.models import spaces_fit
from fusion.models.fused import Fusion
from fusion.models.imputer import Imputer
from fusion.models.space import Space
from fusion.models.spaces import SPACE_FILES, SearchSpace
from fusion.models.spaces_fit import Modalities
from fusion.reports.assets import ASSETS
from fusion.search import scoring
from fusion.search.query import Query
from tests.encoders.fake import FakeEncoder, fake_library, paint
from tests.search.fleet import KINDS, WIDTH, cases_of, fit_quickly

PLAIN = Fusion(Space.plain(WIDTH))
each_method = pytest.mark.parametrize("method", SPACE_FILES)


def add(library, records):
    path = library.folder.parent / "records.jsonl"
    path.write_text("".join(f"{json.dumps(one)}\n" for one in records))
    library.add(path)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder of another encoder's library after `fusion train`, and the verdicts."""
    folder, random = tmp_path_factory.mktemp("spaces"), np.random.default_rng(0)
    library = fake_library(folder / "library", FakeEncoder(WIDTH))
    add(
        library,
        (
            {
                "id": f"{colour}-{n}",
                "text": f"{colour} {story} "
                + " ".join(f"w{w}" for w in random.integers(99, size=4)),
                "photos": [paint(folder / f"{colour}.png", colour).name],
                "facts": {"make": make, "damage": damage},
            }
            for colour, (make, damage, story) in KINDS.items()
            for n in range(30)
        ),
    )
    for method in SPACE_FILES:
        with pytest.raises(FusionError, match=f"no {method.upper()} space yet: train"):
            library.search(text="stall", method=method)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Imputer, "fit", fit_quickly)
        return folder, library.train()


@pytest.fixture
def library(trained, tmp_path):
    shutil.copytree(trained[0], tmp_path / "copy")
    return fake_library(tmp_path / "copy" / "library", FakeEncoder(WIDTH))


def colours(answer):
    return {match.id.split("-")[0] for match in answer.results}


@each_method
def test_training_adopts_a_space_where_there_was_none(trained, library, method):
    assert f"{method.upper()}: the new weights are in use" in str(trained[1])
    assert library.folder / SPACE_FILES[method] in library.store.trained
    pairs = [agreement.pair for agreement in library.agreements(method)]
    assert pairs == [("photo", "text"), ("photo", "facts"), ("text", "facts")]
    assert all(agreement.correlations[0] > 0.7 for agreement in library.agreements(method))


@each_method
def test_photos_words_both_and_another_report_find_their_kind(library, method):
    blue = library.folder.parent / "blue.png"
    for query in (
        {"photos": blue},
        {"text": "gear collapse"},
        {"photos": blue, "text": "collapse", "facts": {"make": "Cessna"}},
        {"like": "blue-3"},
    ):
        assert colours(library.search(**query, method=method, predict=False)) == {"blue"}, query


@each_method
def test_filters_come_before_the_cut(library, method):
    answer = library.search(text="gear collapse", where={"make": "Bell"}, method=method)
    assert (colours(answer), len(answer.results)) == ({"green"}, 10)


@each_method
def test_the_few_candidates_are_the_best_of_the_whole_space(library, method, monkeypatch):
    monkeypatch.setattr("fusion.search.engine.Scoring", partial(scoring.Scoring, candidates=1))
    text, engine = "w7 w21 rotor", library.engine
    answer = library.search(text=text, method=method, top=3, predict=False)
    with engine.view() as view:
        passages = engine.sense(Query.parse((), text, {}, "", (), {}, method, 3)).passages
        probe = view.index.model.fusion.probe_texts(*passages)
        cosines = engine.space(method).cosines(probe, view.index.profiles.fused)[0]
        best = view.index.numbers[np.argsort(-cosines)[:3]].tolist()
    assert [match.id for match in answer.results] == [library.store.reports[n].id for n in best]


def test_a_space_is_indexed_only_when_asked_and_then_follows_the_library(library, monkeypatch):
    mapped, of_reports = [], SearchSpace.of_reports
    monkeypatch.setattr(
        SearchSpace,
        "of_reports",
        lambda s, fused: mapped.append(len(fused)) or of_reports(s, fused),
    )
    library.search(text="stall")
    assert not mapped
    for _ in range(2):
        library.search(text="stall", method="cca")
    library.remove("red-0")
    add(library, [{"id": "new", "text": "w1 w2 w3"}, {"id": "red-5", "text": "w8 w9 w10"}])
    answer = library.search(text="w1 w2 w3", method="cca", top=90)
    assert mapped == [90, 2]
    anew = fake_library(library.folder, FakeEncoder(WIDTH))
    expected = anew.search(text="w1 w2 w3", method="cca", top=90)
    assert answer.results[0].id == "new"
    assert {m.id: m.score for m in answer.results} == pytest.approx(
        {m.id: m.score for m in expected.results}, abs=0.01
    )


def test_a_damaged_space_stops_no_other_method(library):
    (library.folder / "dplsc.safetensors").write_bytes(b"half a file")
    with pytest.raises(FusionError, match="no DPLSC space yet: train"):
        library.search(text="stall", method="dplsc")
    assert colours(library.search(text="stall spin", method="cca")) == {"red"}


def test_a_space_replaces_only_one_that_it_beats(library):
    cases = cases_of(library)
    training, held_out = cases[::2], cases[1::2]
    views = Modalities.of(training, PLAIN)
    own = spaces_fit.fit("cca", views)
    muddled = spaces_fit.fit("cca", replace(views, texts=np.roll(views.texts, 15, axis=0)))
    verdicts = [spaces_fit.refit("cca", training, held_out, s, PLAIN)[0] for s in (own, muddled)]
    assert [verdict.adopted for verdict in verdicts] == [False, True]


def test_agreements_are_pearsons_and_need_real_photos(library):
    cases = cases_of(library)
    space = spaces_fit.fit("cca", Modalities.of(cases[::2], PLAIN))
    held_out = Modalities.of(cases[1::2], PLAIN)
    expected = space.model.correlations([held_out.photos, held_out.texts, held_out.facts])
    found = [one.correlations[:2] for one in spaces_fit.measured(space, held_out).agreements]
    np.testing.assert_allclose(found, expected[np.triu_indices(3, 1)][:, :2], atol=1e-4)

    bare = [c.with_photos(None)._replace(report=replace(c.report, photos=())) for c in cases]
    [only] = spaces_fit.measured(space, Modalities.of(bare, PLAIN)).agreements
    assert only.pair == ("text", "facts")


def test_short_texts_alone_are_enough_for_a_first_space(tmp_path):
    library = fake_library(tmp_path / "library", FakeEncoder(WIDTH))
    add(library, ({"id": str(n), "text": f"w{n % 7} v{n % 5} u{n % 3}"} for n in range(60)))
    cases = cases_of(library)
    verdict, space = spaces_fit.refit("cca", cases[:48], cases[48:], None, PLAIN)
    assert (verdict.adopted, space.agreements) == (True, ())
    with pytest.raises(FusionError, match="to judge by"):
        spaces_fit.refit("cca", cases[:48], cases[48:], space, PLAIN)


@each_method
def test_the_shipped_spaces_find_the_balloon(starter_library, method):
    answer = starter_library.search(ASSETS / "examples" / "balloon-power-lines.png", method=method)
    assert "Balloon" in [match.facts["category"] for match in answer.results[:3]]
    assert len(starter_library.agreements(method)) == 3
