"""How the page looks. Its fonts come with Gradio, so no other host is asked for anything."""

from pathlib import Path
from typing import Any

from gradio import themes

from fusion.plots.palette import DARK, LIGHT

_STATIC = Path(__file__).with_name("static")
_ROLES = {
    "ground": ("body_background_fill", "background_fill_secondary"),
    "paper": (
        "background_fill_primary",
        "block_background_fill",
        "input_background_fill",
        "button_secondary_background_fill",
        "button_primary_text_color",
        "button_primary_text_color_hover",
    ),
    "ink": (
        "body_text_color",
        "button_primary_background_fill",
        "button_secondary_text_color",
        "input_border_color_focus",
        "color_accent",
    ),
    "muted": (
        "body_text_color_subdued",
        "block_title_text_color",
        "block_info_text_color",
        "input_placeholder_color",
        "button_primary_background_fill_hover",
    ),
    "rule": (
        "border_color_primary",
        "input_border_color",
        "button_secondary_border_color",
        "button_secondary_background_fill_hover",
    ),
}


def options() -> dict[str, Any]:
    """The arguments that give a Gradio app this look."""
    theme = themes.Base(
        primary_hue="slate",
        secondary_hue="slate",
        neutral_hue="slate",
        # Gradio's files for weight 600 lack most letters.
        font=[themes.LocalFont("Source Sans Pro", (400, 700)), "system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(input_border_width="1px", button_border_width="1px", block_border_width="0px")
    for colour, roles in _ROLES.items():
        for role in roles:
            setattr(theme, role, LIGHT[colour])
            setattr(theme, f"{role}_dark", DARK[colour])
    colours = "".join(
        f"{selector} {{{''.join(f'--{name}: {value};' for name, value in palette.items())}}}"
        for selector, palette in ((":root", LIGHT), (".dark", DARK))
    )
    sheets, script = (
        "".join(path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob(pattern)))
        for pattern in ("*.css", "*.js")
    )
    return {
        "theme": theme,
        # As `css`, Gradio would rewrite the rules, and the report dialog lies outside its reach.
        "head": f"<style>{colours}{sheets}</style><script>{script}</script>",
        "favicon_path": str(_STATIC / "icon.svg"),
    }
