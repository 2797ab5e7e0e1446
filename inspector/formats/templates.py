"""Chat templates as files hold them."""

from pathlib import Path
from typing import NamedTuple

from inspector import files, limits


class ChatTemplate(NamedTuple):
    """The text of a Jinja template, and where it was found."""

    text: str
    source: str
    overrides: str = ""  # a config beside it whose template differs
    overridden_text: str = ""  # that template, as Jinja takes it

    @property
    def normalized_text(self) -> str:
        """The text as Jinja takes it: it reads any line end as LF, and drops a final one."""
        return self.text.replace("\r\n", "\n").removesuffix("\n")


def read_template(path: Path) -> ChatTemplate:
    data = files.read_bytes(path, limits.RENDERED_BYTES, "a template")
    return ChatTemplate(files.decode_strictly(data, path.name), path.name)
