"""Each page's examples, in order, as a reader with a new library would try them.

One that needs the network, a cluster, a long run or a folder elsewhere is parsed, or has its
imports run.
"""

import ast
import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from fusion import cli
from fusion.encoders.loader import EncoderLoader
from fusion.library import LIBRARY_VARIABLE, Library
from tests.docs import samples, shell
from tests.docs.pages import PAGES, ROOT, blocks, each_page, spans
from tests.ui.served import serving

USUAL_ADDRESS = "http://127.0.0.1:7860"
NOT_RUN = ("serve", "fetch", "train")
NOT_RUN_IN_PYTHON = re.compile(r"(serve|fetch|\.train)\(|\b(ray|encoder)=|://|[\"'](/\w+/|~|\.\./)")


@pytest.fixture(scope="module")
def new_library(tmp_path_factory):
    """The default library, with its index and graph made once for all pages."""
    folder = tmp_path_factory.mktemp("docs") / "library"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LIBRARY_VARIABLE, str(folder))
        Library().graph.prepare()
    return folder


@pytest.fixture
def desk(tmp_path, monkeypatch, new_library, real_encoder):
    """A working folder and a default library of the test's own. The model is loaded only once."""
    samples.furnish(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(LIBRARY_VARIABLE, str(shutil.copytree(new_library, tmp_path / "default")))
    monkeypatch.setattr(EncoderLoader, "_load", lambda *_: real_encoder)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a server of the test's own. It has no model, which the example drawings do not need."""
    folder = tmp_path_factory.mktemp("docs-server")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        with serving(folder, FUSION_MODEL=folder / "no-model") as served:
            yield served.url


def run_commands(text):
    for line in filter(shell.is_ours, text.replace("\\\n", " ").splitlines()):
        words = shell.words_of(line)
        options = shell.parse(words)
        if words[0] == "fusion" and options and can_run(words, vars(options)):
            for name in ("paths", "photo"):
                for path in getattr(options, name, ()):
                    samples.provide(path, dict(getattr(options, "column", ())))
            if batch := getattr(options, "batch", None):
                samples.provide(batch)
            assert cli.main(words[1:]) == 0, line


def can_run(words, options):
    elsewhere = any(word.startswith(("/", "~", "..", "$")) for word in words)
    outside = options.get("ray") or options.get("encoder")
    return not (elsewhere or outside or options["run"].__name__ in NOT_RUN)


def run_python(text, names, request):
    tree = ast.parse(text)
    if NOT_RUN_IN_PYTHON.search(text.replace(USUAL_ADDRESS, "")):
        tree.body = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(value := node.value, str):
            if USUAL_ADDRESS in value:
                node.value = value.replace(USUAL_ADDRESS, request.getfixturevalue("address"))
            elif (
                re.fullmatch(r"\w[\w/-]*(/|\.\w+)", value) and Path(value).suffix in samples.MAKERS
            ):
                samples.provide(value)
    exec(compile(tree, "<example>", "exec"), names)
    if client := names.pop("client", None):
        client.close()


def run_json(text):
    """Reports are imported, and queries asked. Anything else need only be JSON."""
    records = []
    while text := text.strip():
        record, end = json.JSONDecoder().raw_decode(text)
        records.append(record)
        text = text[end:]
    Path("sample.jsonl").write_text("\n".join(map(json.dumps, records)))
    for photo in (photo for record in records for photo in record.get("photos", ())):
        samples.provide(photo if isinstance(photo, str) else photo["file"])
    if "id" in records[0]:
        assert cli.main(["add", "sample.jsonl"]) == 0
    elif records[0].keys() & {"photos", "text", "facts", "like"}:
        assert cli.main(["search", "--batch", "sample.jsonl"]) == 0


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, desk, request, subtests):
    names = {}
    for line, language, text in blocks(page):
        with subtests.test(line=line):
            if language == "python":
                run_python(text, names, request)
            elif language in ("json", "jsonl") or text.startswith('{"'):
                run_json(text)
            else:
                run_commands(text)


@each_page
def test_the_commands_in_sentences_and_tables_parse(page):
    for span in filter(shell.is_ours, spans(page)):
        shell.parse(shell.filled_in(span), whole=False)


@pytest.mark.parametrize("wrong", ["fusion find", "fusion show --csv", "fusion search --top many"])
def test_a_wrong_mention_is_caught(wrong):
    with pytest.raises(AssertionError, match="wrong usage"):
        shell.parse(shell.filled_in(wrong), whole=False)


def test_the_make_targets_and_extras_exist():
    code = "\n".join(text for p in PAGES for text in [*spans(p), *(b[2] for b in blocks(p))])
    targets = re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)^make (\w+)", code)) <= set(targets)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(re.findall(r'"\.\[(\w+)\]"', code)) <= set(project["optional-dependencies"])


def test_every_benchmark_and_recipe_is_in_the_docs():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    runnable = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__main__")
        for file in [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("recipes/*.py")]
        if "\ndef main(" in file.read_text(encoding="utf-8")
    }
    assert runnable == set(re.findall(r"python -m ((?:benchmarks|recipes)(?:\.\w+)+)", text))
