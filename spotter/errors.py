"""The errors that users are meant to read."""


class SpotterError(Exception):
    """An input or the library could not be used. The message is one line that names it and the cause."""


class Problems(SpotterError):
    """Several faults of one input, a line each."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class UsageError(SpotterError):
    """An option or a setting is wrong."""


class Missing(SpotterError, KeyError):
    """The library has no such document, page, pin or note."""

    __str__ = SpotterError.__str__
