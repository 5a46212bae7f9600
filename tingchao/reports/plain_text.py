"""Makes users' text safe to put into a message or a briefing."""

import re

# Without these a text cannot mention anyone, in any bot: @all, <at user_id="all">, <@id>, <!channel>.
_HARMLESS = str.maketrans("@<>", "＠＜＞")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def harmless(text: str) -> str:
    """Users' text as one line that a chat client only shows."""
    return one_line(text).translate(_HARMLESS)
