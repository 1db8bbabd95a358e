"""The errors that users see. Each message is one line that names the file, the row and the cause."""


class KvqaError(Exception):
    """A failure that the user can act on."""


class InputError(KvqaError):
    """A photo, question, table or option cannot be used."""


class ModelError(KvqaError):
    """A model could not be fetched, loaded or reached."""
