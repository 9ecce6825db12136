"""Save a figure for print, and give the page its copy."""

import base64
import io
import warnings
from pathlib import Path
from typing import NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from streamgaze.report.style import house_style

PRINT_DPI = 300


class Picture(NamedTuple):
    address: str  # a data: URL
    width: int  # in the page's pixels
    caption: str
    files: list[str]


def save(figure: Figure, folder: Path, name: str, vector: bool) -> Picture:
    files = [f"{name}.png", f"{name}.pdf"][: 1 + vector]
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's tables have such names in full
        figure.set_dpi(PRINT_DPI)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        if vector:
            figure.savefig(folder / files[1], metadata={"CreationDate": None})
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    image.save(folder / files[0], dpi=(PRINT_DPI, PRINT_DPI), compress_level=2)
    image.save(copy := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    address = "data:image/jpeg;base64," + base64.b64encode(copy.getvalue()).decode()
    return Picture(address, round(130 * figure.get_figwidth()), str(figure.get_label()), files)
