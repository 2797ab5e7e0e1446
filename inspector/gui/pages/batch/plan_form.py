"""The choices for a batch. Only those that the mode uses are shown."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from inspector.analysis.batching.rows import LONGEST_ROW, Plan
from inspector.gui.controls import basics, forms

_MODES = {"Chunk, for retrieval": "chunk", "Pad and truncate": "pad", "Pack, for pre-training": "pack"}
_UNITS = {"The whole text or file": "whole", "A paragraph": "paragraph", "A line": "line"}
_SIDES = {"On the right": "right", "On the left": "left"}


class PlanForm(forms.Form):
    """The form that a Plan is made from. It calls `changed` after every edit."""

    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        self._changed = changed
        self.mode = forms.Choice(_MODES, self._change_mode)
        self.unit = forms.Choice(_UNITS, changed)
        self.length = forms.Number(
            32, (0, LONGEST_ROW), changed, suffix=" tokens", lowest="The longest document"
        )
        self.overlap = forms.Number(4, (0, LONGEST_ROW), changed, suffix=" tokens")
        self.pad_side = forms.Choice(_SIDES, changed)
        self.truncate_side = forms.Choice(_SIDES, changed)
        self.pad_token = QLineEdit()
        self.end_token = QLineEdit()
        self.add_special = basics.check_box(
            "Add BOS, EOS or [CLS]", False, lambda _: changed(), "As the tokenizer does to every input"
        )
        self.add(
            "Make",
            self.mode,
            "Chunk: cut each document into rows. Pad: one row for each. Pack: join them end to end.",
        )
        self.add("A document is", self.unit, "In JSON Lines, CSV and Parquet it is always a row")
        self.add("Length", self.length, "The number of tokens in each row")
        self.add("Overlap", self.overlap, "A chunk repeats up to this much of the one before")
        self.add("Pad", self.pad_side, "Where a short row is filled. Generating in batches needs the left.")
        self.add("Truncate", self.truncate_side, "Which end of a long document is cut off")
        self.add("Padding token", self.pad_token, "Fills a short row. Give its text or its ID.")
        self.add("End token", self.end_token, "Marks the end of each document. Give its text or its ID.")
        for field in (self.pad_token, self.end_token):
            field.textChanged.connect(lambda _: changed())
        self.rows.addRow(self.add_special)
        self._show_rows()

    def _change_mode(self) -> None:
        self._show_rows()
        self._changed()

    def _show_rows(self) -> None:
        self.show_row(self.overlap, self.mode.value == "chunk")
        self.show_row(self.truncate_side, self.mode.value == "pad")
        self.show_row(self.end_token, self.mode.value == "pack")

    def plan(self, parse_special: bool) -> Plan:
        end_token = self.end_token.text() if self.mode.value == "pack" else ""
        return Plan(
            mode=self.mode.value,
            length=self.length.value() or None,
            overlap=self.overlap.value(),
            pad_side=self.pad_side.value,
            truncate_side=self.truncate_side.value,
            pad_token=self.pad_token.text() or None,
            end_token=end_token or None,
            add_special=self.add_special.isChecked(),
            parse_special=parse_special,
        )
