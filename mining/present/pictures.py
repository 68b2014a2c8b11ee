"""Charts as a PNG, for where no stylesheet applies. The colours are those of the light theme."""

import io
import re
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from mining.assets import PACKAGE
from mining.present import charts, phrases
from mining.present.charts import Chart

_WIDTH, _HEIGHT = 1060, 580
_LEFT, _RIGHT, _TOP, _BOTTOM = 110, _WIDTH - 30, 90, _HEIGHT - 130
_LIGHT_COLOUR = re.compile(r"(?:\.(c\d) \{ )?--(\w+): light-dark\((#\w+)")


def png(drawn: Sequence[Chart]) -> bytes:
    """The charts side by side."""
    style = (PACKAGE / "present" / "static" / "shared.css").read_text(encoding="utf-8")
    colours = {group or name: colour for group, name, colour in _LIGHT_COLOUR.findall(style)}
    image = Image.new("RGB", (len(drawn) * _WIDTH, _HEIGHT))
    for place, chart in enumerate(drawn):
        image.paste(_picture(chart, colours), (place * _WIDTH, 0))
    data = io.BytesIO()
    image.save(data, "png")
    return data.getvalue()


def _picture(chart: Chart, colours: dict[str, str]) -> Image.Image:
    image, top = Image.new("RGB", (_WIDTH, _HEIGHT), colours["panel"]), chart.top
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)

    def at(x: float, y: float) -> tuple[float, float]:
        return _LEFT + (_RIGHT - _LEFT) * x / len(chart.labels), _BOTTOM - (_BOTTOM - _TOP) * y / top

    draw.text((30, 40), chart.caption, colours["ink"], font, "lm")
    for value in (0, top // 2, top):
        draw.line([at(0, value), at(len(chart.labels), value)], colours["line"], 2)
        draw.text((_LEFT - 12, at(0, value)[1]), chart.written(value), colours["soft"], font, "rm")
    for place, label in enumerate(chart.labels):
        draw.text((at(place + 0.5, 0)[0], _BOTTOM + 12), label.replace(" ", "\n"), colours["soft"], font, "ma")
        for name, low, high in chart.stack(place):
            draw.rectangle([at(place + 0.1, high), at(place + 0.9, low)], colours[charts.colour(name)])
    for name, points in chart.curves():
        draw.line([at(*point) for point in points], colours[charts.colour(name)], 4)
        for point in points:
            draw.circle(at(*point), 6, colours[charts.colour(name)])
    x = float(_LEFT)
    for name in chart.series:
        draw.circle((x, _HEIGHT - 35), 9, colours[charts.colour(name)])
        draw.text((x + 18, _HEIGHT - 35), phrases.platform(name, chart.accelerator), colours["soft"], font, "lm")
        x += 56 + font.getlength(phrases.platform(name, chart.accelerator))
    return image
