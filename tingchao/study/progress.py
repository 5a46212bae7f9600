"""How a long fit says where it is."""

import logging


class Progress:
    """Shows no steps, and logs the notes. The command's own draws a bar."""

    def step(self, doing: str, done: int = 0, total: int | None = None) -> None:
        pass

    def note(self, message: str) -> None:
        logging.getLogger("tingchao.study").warning(message)


QUIET = Progress()
