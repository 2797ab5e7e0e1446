"""The Inspect page: the text, its tokens, and the details of one."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QButtonGroup, QMenu, QStackedWidget

from inspector.analysis.alterations import alterations
from inspector.display import counted, shortened
from inspector.gui import samples
from inspector.gui.session import Session
from inspector.gui.transfer import Transfer
from inspector.gui.widgets import basics
from inspector.gui.widgets.find_bar import FindBar
from inspector.gui.widgets.page import Page
from inspector.gui.widgets.text_marks import Legend
from inspector.gui.widgets.token_cards import TokenCards
from inspector.gui.widgets.token_details import TokenDetails
from inspector.gui.widgets.token_table import TokenTable
from inspector.gui.widgets.token_text import TokenText


class InspectPage(Page):
    name = "inspect"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        document = self.document = session.document
        self.text = TokenText(session, document)
        self.text.setPlaceholderText("Type or paste text here, drop a file, or choose a sample.")
        self.views = {
            "Cards": TokenCards(session, document),
            "Table": TokenTable(session, document),
            "IDs": TokenCards(session, document, ids_only=True),
        }
        self.transfer = Transfer(self, session, self.text)
        self.details = TokenDetails(session)
        self._text_panel, self._tokens_panel = self._make_text_panel(), self._make_tokens_panel()
        side = basics.Panel("Selected token")
        side.body.addWidget(self.details, 1)
        left = basics.splitter(
            "inspect-left", Qt.Orientation.Vertical, (self._text_panel, 40), (self._tokens_panel, 60)
        )
        basics.column(self, basics.splitter("inspect", Qt.Orientation.Horizontal, (left, 68), (side, 32)))

        # The pane shows a keystroke first, and the details follow.
        self._details_timer = basics.delayed(self, 40, self._show_details)
        document.encoding_changed.connect(self._details_timer.start)
        document.selection_changed.connect(lambda _source: self._show_details())
        basics.add_action(self, "Next Place", lambda: self.marks.step(1), "F3")
        basics.add_action(self, "Previous Place", lambda: self.marks.step(-1), "Shift+F3")
        session.appearance_changed.connect(self._show_details)
        session.tokenizer_changed.connect(self._show_details)
        session.tokenizer_changed.connect(self._describe_tokenizer)
        self._show_details()

    def _make_text_panel(self) -> basics.Panel:
        settings = self.session.settings
        self.whitespace = basics.check_box("Show whitespace", settings.show_whitespace, self._show_whitespace)
        self.parse_special = basics.check_box(
            "Parse special tokens",
            settings.parse_special,
            self.session.set_parse_special,
            "On: text such as <|endoftext|> becomes that special token.\nOff: it is encoded like any other text.",
        )
        self.add_special = basics.check_box(
            "",
            settings.add_special,
            self.session.set_add_special,
            "Put around the text what the tokenizer adds to every input.",
        )
        self._legend = Legend()
        self.samples = QMenu("&Samples", self)
        for name, title in samples.TITLES.items():
            basics.add_action(self.samples, title, partial(self._show_sample, name))
        self.marks = FindBar(self.document)
        panel = basics.Panel("Text", self.whitespace, self.parse_special, basics.menu_button(self.samples))
        basics.fill(panel.body, self.marks, self.text, footer := basics.row(self._legend, self.add_special))
        footer.setStretch(0, 1)
        footer.setAlignment(self.add_special, Qt.AlignmentFlag.AlignRight)
        self._describe_tokenizer()
        return panel

    def _make_tokens_panel(self) -> basics.Panel:
        self._stack, group = QStackedWidget(), QButtonGroup(self)
        self.view_buttons = {}
        for name, view in self.views.items():
            self._stack.addWidget(view)
            self.view_buttons[name] = choice = basics.tool_button(name, partial(self.show_view, name))
            choice.setCheckable(True)
            group.addButton(choice)
        self.show_view(self.session.settings.view if self.session.settings.view in self.views else "Cards")
        panel = basics.Panel(
            "Tokens",
            basics.tool_button("Decode IDs…", self.transfer.ask_for_ids),
            basics.menu_button(self.transfer.copy_menu),
            basics.menu_button(self.transfer.export_menu),
        )
        panel.heading.insertSpacing(1, 12)
        panel.heading.insertLayout(2, basics.row(*self.view_buttons.values()))
        panel.body.addWidget(self._stack)
        return panel

    def show_view(self, name: str) -> None:
        self.session.settings.view = name
        self.view_buttons[name].setChecked(True)
        self._stack.setCurrentWidget(self.views[name])

    def _describe_tokenizer(self) -> None:
        pipeline = self.document.pipeline
        added = (
            [pipeline.vocabulary.label(i) for i in pipeline.definition.post_processor.ids] if pipeline else []
        )
        self.add_special.setText(basics.caption(shortened(f"Add {' '.join(added)}", 36)))
        self.add_special.setVisible(bool(added))
        self._legend.setVisible(pipeline is not None and pipeline.can_alter)

    def _show_sample(self, name: str) -> None:
        self.document.set_text(samples.read(name))
        self.session.page_requested.emit(self.name)

    def _show_whitespace(self, shown: bool) -> None:
        self.session.settings.show_whitespace = shown
        self.text.viewport().update()

    def _show_details(self) -> None:
        index, encoding = self.document.selection.current, self.document.encoding
        if index is None or self.session.opened is None:
            self.details.show_nothing(
                "Click a token, or step through them with the arrow keys."
                if len(encoding)
                else "No token is selected."
            )
            return
        token_id, (start, end) = int(encoding.ids[index]), encoding.spans[index].tolist()
        place = f"characters {start:,}–{end:,}"
        if self.document.settled:
            uses = counted(int(np.count_nonzero(encoding.ids == token_id)), "time")
            place = f"token {index + 1:,} of {len(encoding):,}\n{place}\nused {uses}"
            altered = alterations(
                self.session.opened.pipeline, self.document.text, self.document.bare, start, end
            )
            place += "".join(f"\n{each.describe(self.document.text)}" for each in altered[:3])
        self.details.show_token(self.session.opened, token_id, place, colour=index)

    def start_search(self) -> bool:
        self.marks.start()
        return True

    def focus_main(self) -> None:
        self.text.setFocus()

    @property
    def busy(self) -> bool:
        return self.text.feeding or self._details_timer.isActive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Take the keys that the token views leave. Escape is the way out of the text, where Tab types."""
        view = self.views[self.session.settings.view]
        if event.key() == Qt.Key.Key_Escape:
            (view if self.text.hasFocus() else self.text).setFocus()
        elif view.hasFocus() and event.matches(QKeySequence.StandardKey.Copy):
            self.transfer.copy_ids()
        elif view.hasFocus() and event.matches(QKeySequence.StandardKey.Paste):
            self.transfer.paste_ids()
        else:
            event.ignore()
