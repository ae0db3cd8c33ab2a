"""The one exception that bad input raises."""


class FacespaceError(ValueError):
    """Input that facespace cannot use. The message names the file, the cause and the remedy."""
