"""matplotlib figures as inline SVG that takes its fonts and colours from the page."""

import io
import re
from collections.abc import Callable

from lxml import etree
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# matplotlib cannot write CSS variables, so it draws in stand-ins, which are then replaced.
COLOURS = {
    name: f"#0000{number:02x}"
    for number, name in enumerate(["muted", "rule", "paper", "control", "series-1", "series-2", "series-3"], 1)
}
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4,
    "ytick.left": False,
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.spines.left"], False),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], COLOURS["muted"]),
    **dict.fromkeys(["grid.color", "axes.edgecolor"], COLOURS["rule"]),
}
_FONT_FAMILY = re.compile(r"font-family: [^;]*;?")


def drawn(draw: Callable[[Axes], None], label: str) -> Markup:
    """`label` tells a screen reader what the chart shows, and differs for each chart on a page."""
    stream = io.BytesIO()
    with style.context(["default", _STYLE | {"svg.hashsalt": label}]):  # whatever the user's matplotlibrc says
        figure = Figure(figsize=(4.6, 2.9))
        draw(figure.add_axes((0.1, 0.16, 0.87, 0.73)))
        figure.savefig(stream, format="svg", transparent=True)
    return _inline(etree.fromstring(stream.getvalue()), label)


def _inline(svg: etree._Element, label: str) -> Markup:
    etree.strip_elements(svg, "{*}metadata", "{*}style", etree.Comment)
    etree.strip_attributes(svg, "version")
    for group in svg.iter("{*}g"):
        group.attrib.pop("id", None)  # every figure has the same ones
    for element in svg.iterfind(".//*[@style]"):
        css = _FONT_FAMILY.sub("", element.attrib["style"])
        for name, stand_in in COLOURS.items():
            css = css.replace(stand_in, f"var(--{name})")
        element.set("style", css)
    svg.attrib.update({"role": "img", "aria-label": label})
    etree.cleanup_namespaces(svg)
    return Markup(etree.tostring(svg, encoding="unicode"))
