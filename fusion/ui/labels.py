"""What the page calls things: an investigator's words first, and the method's name second."""

from fusion.reports.facts import FACT_KEYS
from fusion.reports.modalities import MODALITIES
from fusion.search.query import METHODS

PARTS = {"photo": "Photos", "text": "Words", "facts": "Facts", "like": "Chosen report"}
PARTS |= {f"imputed {name}": f"Imagined {PARTS[name].lower()}" for name in MODALITIES}
PARTS["imputed report facts"] = "Its imagined facts"
FACTS = {key: key.capitalize() for key in FACT_KEYS} | {
    "injury": "Worst injury",
    "phase": "Phase of flight",
}
_PLAIN_METHODS = {
    "fused": "Best overall",
    "encoder": "Plain likeness",
    "rrf": "Learned likeness",
    "lsn": "Shared keywords",
    "dplsc": "Common ground",
    "cca": "Simple common ground",
}
METHOD_NAMES = {key: _PLAIN_METHODS.get(key, key.upper()) for key in METHODS}
