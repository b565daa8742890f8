"""A built wheel, installed outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_an_installed_wheel_searches_the_starter(tmp_path):
    site = tmp_path / "site"

    def run(*command, **variables):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    assets = site / "fusion" / "assets"
    installed = {
        "PYTHONPATH": str(site),
        "FUSION_LIBRARY": str(tmp_path / "library"),
        "FUSION_MODEL": str(tmp_path / "no-model"),
    }
    where = "from fusion.reports.assets import ASSETS; print(ASSETS)"
    assert run(sys.executable, "-c", where, **installed).strip() == str(assets)

    picture = assets / "examples" / "balloon-power-lines.png"
    answer = run(site / "bin" / "fusion", "search", "--photo", picture, "--json", **installed)
    assert json.loads(answer)["results"][0]["facts"]["category"] == "Balloon"
    assert sum(file.stat().st_size for file in assets.rglob("*")) < 40_000_000
