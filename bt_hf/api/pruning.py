"""`bt-hf prune`."""

import os
from pathlib import Path

from bt_hf.errors import RunError
from bt_hf.files import remove, size_of
lazy from bt_hf.pipeline.folder import claimed_again
lazy from bt_hf.pipeline.layout import output_of
lazy from bt_hf.pipeline.usage import stages_in_use, unused_files


def prune(run: str | os.PathLike[str]) -> int:
    """Delete the stages that neither the folder's results nor an unfinished launch use, and return the bytes freed."""
    output = output_of(Path(run))
    with claimed_again(output):
        if (used := stages_in_use(output)) is None:
            raise RunError(f"The list of stages in use in {output} is damaged. Run its command again, then prune.")
        freed = 0
        for path in unused_files(output, used):
            freed += size_of(path)
            remove(path)
    return freed
