import json

import pytest
import xgi

from fusion import FusionError, Library
from fusion.cli import main
from fusion.models.adoption import Verdict
from fusion.models.imputer import Imputer
from fusion.reports.assets import ASSETS
from tests.search.fleet import fit_quickly

DRAWING = ASSETS / "examples" / "balloon-power-lines.png"


@pytest.fixture
def own_starter(tmp_path, monkeypatch):
    monkeypatch.setattr(Imputer, "fit", fit_quickly)
    monkeypatch.setenv("FUSION_LIBRARY", str(tmp_path / "library"))
    return Library()


def test_only_the_models_that_win_are_kept_and_search_goes_on(own_starter):
    trained = own_starter.train()
    files = {"ranking": "weights", "imputer": "imputer", "predictions": "hypergraph"}
    files |= {"dplsc": "dplsc", "cca": "cca"}
    for name, verdict in trained.models.items():
        assert isinstance(verdict, Verdict), verdict
        assert (own_starter.folder / f"{files[name]}.safetensors").exists() == verdict.adopted
    assert own_starter.info().trained == trained.adopted
    assert own_starter.search(DRAWING).results[0].facts["category"] == "Balloon"


def test_training_replaces_weights_that_know_nothing(own_starter):
    from fusion.models.model import Model

    blind = Model.untrained(768)
    Model(blind.fusion, {"photo": {"length": 1.0}, "text": {"lsn": 1.0}}).save(
        own_starter.store.weights
    )
    before = own_starter.search(DRAWING)
    assert own_starter.train().models["ranking"].adopted
    after = own_starter.search(DRAWING)
    assert not before.keywords
    assert "balloon" in after.keywords


def test_a_small_library_is_refused(library):
    with pytest.raises(FusionError, match="reports"):
        library.train()


def test_a_search_predicts_facts_and_can_go_without_imputation(own_starter, capsys):
    answers = []
    for flags in ([], ["--no-impute"]):
        assert main(["search", "--json", "--photo", str(DRAWING), *flags]) == 0
        answers.append(json.loads(capsys.readouterr().out))
    assert (set(answers[0]["imputed"]), answers[1]["imputed"]) == ({"text", "facts"}, {})
    assert 0 < answers[0]["predicted"]["damage"]["probability"] <= 1


def test_the_graph_command_writes_a_neighbourhood_that_xgi_reads(own_starter, tmp_path):
    assert main(["graph", "AAR0604", "-o", str(tmp_path / "near.json"), "-k", "3"]) == 0
    assert "DCA05MA031" in xgi.read_hif(tmp_path / "near.json").nodes
