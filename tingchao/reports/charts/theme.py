"""The one look of all charts, for a light background."""

FONT = 'system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "WenQuanYi Micro Hei", sans-serif'
TEXT_SIZE = 13
SMALL_SIZE = 12  # Chinese is hard to read below this, and some browsers refuse to draw it smaller

PAPER = "#ffffff"
INK = "#1c2430"
QUIET = "#5a6675"
RULE = "#c9d1db"
GRID = "#e9edf2"
ACCENT = "#1f6f8b"
OTHERS = "#8d9bab"  # for what comes after the last of COLOURS

# Neighbours differ in lightness as well as hue, so that they stay apart for the colour-blind and in print.
COLOURS = (ACCENT, "#e8913a", "#7b5ea7", "#5fb49c", "#c8443c", "#7fb2dd", "#8a6a3f", "#e08fb0", "#4c7d3a", "#c9b23c")
TONE_COLOURS = {"negative": "#c8443c", "neutral": "#a9b4c0", "positive": "#2b8a6e"}
# Those that are dark enough to be read as text.
TEXT_COLOURS = (ACCENT, "#b85c14", "#6a4c9c", "#2b7a66", "#b5352e", "#3a5ba0")


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def translucent(hex_colour: str, opacity: float) -> str:
    """
    >>> translucent("#1f6f8b", 0.5)
    'rgba(31,111,139,0.5)'
    """
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
