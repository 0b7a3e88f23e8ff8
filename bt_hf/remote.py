"""Names of repositories on the Hub, and what to say when a request for one fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from bt_hf.errors import HubError


@contextmanager
def hub_errors(what: str) -> Iterator[None]:
    """Turn the Hub client's errors about `what`, such as "the model OWNER/NAME", into advice."""
    from huggingface_hub import errors

    try:
        yield
    except (errors.HfHubHTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise HubError(f"Cannot get {what}: {error}") from error
