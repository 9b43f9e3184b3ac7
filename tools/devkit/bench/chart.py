"""Draws compile time against run time, as SVG."""

import math
from html import escape

from devkit.bench.tables import Row

_WIDTH, _HEIGHT = 640, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 620, 20, 310
_DECADES = (-2.2, 0.2)  # Of the compile time, which has a logarithmic axis.
_COMPILE_TICKS = (100, 30, 10, 3, 1)
_RUN_STEP = 0.5


def _text(x: float, y: float, text: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#ddd"/>'


def svg(compiling: Row, running: Row, baseline: str) -> str:
    """One point for each compiler. Both axes are ratios to the baseline."""
    steps = math.ceil(max(running.values()) / running[baseline] / _RUN_STEP)

    def x_of(ratio: float) -> float:
        least, most = _DECADES
        return _LEFT + (_RIGHT - _LEFT) * (math.log10(ratio) - least) / (most - least)

    def y_of(ratio: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * ratio / (steps * _RUN_STEP)

    parts = ['<rect width="100%" height="100%" fill="white"/>',
             _text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, f"Compile time, as a share of {baseline}'s"),
             _text(-(_TOP + _BOTTOM) / 2, 18, f"Run time, as a ratio to {baseline}'s",
                   'text-anchor="middle" transform="rotate(-90)"')]
    for divisor in _COMPILE_TICKS:
        x = x_of(1 / divisor)
        parts += [_rule(x, _TOP, x, _BOTTOM),
                  _text(x, _BOTTOM + 18, "1" if divisor == 1 else f"1/{divisor}")]
    for ratio in (step * _RUN_STEP for step in range(steps + 1)):
        y = y_of(ratio)
        parts += [_rule(_LEFT, y, _RIGHT, y), _text(_LEFT - 18, y + 4, f"{ratio:.1f}")]
    for name in compiling:
        x = x_of(compiling[name] / compiling[baseline])
        y = y_of(running[name] / running[baseline])
        colour = "#0b6bcb" if name.startswith("floe") else "#666"
        parts += [f'<circle cx="{x:.0f}" cy="{y:.0f}" r="6" fill="{colour}"/>',
                  _text(x, y + 22, name, f'text-anchor="middle" fill="{colour}"')]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
                      f'width="{_WIDTH}" font-family="sans-serif" font-size="13">',
                      *parts, "</svg>\n"])
