"""The errors that a user can act on. Each message names the file, line or setting, and the remedy."""


class BtHfError(Exception):
    """Base of every error that the command line prints without a traceback."""


class RecipeError(BtHfError):
    """A setting is unknown, out of range, or contradicts another."""


class CorpusError(BtHfError):
    """Text cannot be read, or is not what the recipe says it is."""


class ModelError(BtHfError):
    """A model cannot be found or loaded, or does not translate in the direction asked."""


class RunError(BtHfError):
    """Work could not start or go on: a locked folder, a full disk, a dead worker, a NaN loss."""


class HubError(BtHfError):
    """The Hugging Face Hub refused a request, or could not be reached."""
