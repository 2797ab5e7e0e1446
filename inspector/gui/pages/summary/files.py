"""The checkpoint's files: how large each is, and whether it had a say."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from inspector.analysis import summary
from inspector.display import file_size, harmless
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.session import Opened, Session

_LONGEST_UNWRAPPED_NAME = 30


class FilesSection(Section):
    """The folder, and one row for each file."""

    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "Files", "The tokenizer's files. Only those marked as read had a say in it."
        )

    def describe(self, opened: Opened) -> QWidget:
        origin = opened.checkpoint.origin
        if origin is None:
            return note("It was made here, and is in no file until you save it.")
        rows = QWidget()
        grid = QGridLayout(rows)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(2, 1)
        for row, file in enumerate(summary.files_of(origin)):
            role = "" if file.had_a_say else "muted"
            # Zero-width spaces let a long name or path wrap.
            is_long = len(file.name) > _LONGEST_UNWRAPPED_NAME
            name = "\u200b".join(harmless(file.name)) if is_long else harmless(file.name)
            size = "gone" if file.size is None else file_size(file.size)
            grid.addWidget(basics.label(name, role, wrap=is_long), row, 0)
            grid.addWidget(basics.label(size, "muted"), row, 1, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(basics.label(harmless(file.use), role, wrap=True), row, 2)
        folder = harmless(str(origin.folder.absolute())).replace("/", "/\u200b")
        return basics.stack(note(folder), rows)
