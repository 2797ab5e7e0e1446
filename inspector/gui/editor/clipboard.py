"""The exact clipboard. It is defined in `controls`, because tables copy through it too."""

from inspector.gui.controls.clipboard import copy, release, text_in

__all__ = ["copy", "release", "text_in"]
