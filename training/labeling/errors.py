"""The errors that the labeling page displays."""

from newsbayes.errors import InputError


class LabelingError(InputError):
    """A refused action. `code` selects the page's translation of `message`, if it has one."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
