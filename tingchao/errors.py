"""Failures that are explained to the user instead of shown as a traceback."""


class TingchaoError(Exception):
    """Something outside the input went wrong. The message names the cause and the way out."""

    exit_code = 1


class InputError(TingchaoError):
    """A file, setting or argument cannot be used."""

    exit_code = 2


class BusyError(TingchaoError):
    """Another process is the writer."""


class ReadOnlyError(InputError):
    """The ClickHouse user may not write."""


class StorageError(TingchaoError):
    """ClickHouse could not be reached, or refused. Whether the last write took effect is not known."""


class NameTakenError(InputError):
    """Going on would replace another thing of the same name."""


class ParameterError(InputError):
    """Some parameters of a page's address cannot be used. The page can be shown without them."""

    def __init__(self, message: str, *names: str) -> None:
        super().__init__(message)
        self.names = names
