"""Makes users' text safe to put into a message or a briefing."""

from tingchao.text.display import one_line

# Without these a text cannot mention anyone, in any bot: @all, <at user_id="all">, <@id>, <!channel>.
_HARMLESS = str.maketrans("@<>", "＠＜＞")


def harmless(text: str) -> str:
    """Users' text as one line that a chat client only shows."""
    return one_line(text).translate(_HARMLESS)
