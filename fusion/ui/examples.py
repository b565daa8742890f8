"""The example drawings."""

import json

from fusion.reports.assets import ASSETS

FOLDER = ASSETS / "examples"

EXAMPLES: dict[str, str] = {
    example["picture"]: example["label"]
    for example in json.loads((FOLDER / "examples.json").read_bytes())
}
"""The label of each file. The first is searched for when the page opens."""
