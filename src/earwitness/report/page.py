"""What all pages share: one file with its styles and figures inside, and no scripts.

A page is a template in `templates/` that extends `base.html` and fills its blocks `title` and
`body`. Every value is escaped. `{{ figure | embedded }}` gives an image's `src`.
"""

import base64
import io
import threading
import warnings
from importlib.metadata import version
from typing import TYPE_CHECKING

from earwitness.base.files import write_text
from earwitness.base.outputs import REPORT
from earwitness.base.types import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process


def write_page(path: PathLike, template: str, /, **values: object) -> None:
    """Fill a template and write it atomically."""
    write_text(path, render(template, **values), REPORT)


def render(template: str, /, **values: object) -> str:
    """Fill a template."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("earwitness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(embedded=embedded, thousands="{:,}".format)
    page = environment.get_template(template).render(version=version("earwitness"), **values)
    # A file name that is not valid UTF-8 holds surrogates, which could not be written.
    return page.encode(errors="replace").decode()


def embedded(figure: Figure) -> str:
    """A figure as an SVG data URI. The same figure always gives the same text."""
    import matplotlib

    drawing = io.BytesIO()
    # Text stays text for the browser to set, so glyphs that Matplotlib's font lacks do not matter.
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "earwitness"})
    with _DRAWING, settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
