"""The error that users are meant to read."""


class StreamError(OSError):
    """A source or an output could not be used. The message is one line, with no password in it."""


def cause(error: BaseException) -> str:
    """Why something failed, without the file name or URL that the error may quote."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
