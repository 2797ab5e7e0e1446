"""The Chat page: exactly what a model sees of a conversation, and who wrote each token."""

import json
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent

from inspector.chat import conversations
from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.chat.sandbox import TemplateProblem
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import finding
from inspector.checks.prompts import diagnose
from inspector.checks.rows import count_rows
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.findings import Finding, problems_among
from inspector.formats import detect
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.page import Page
from inspector.gui.pages.chat.budget_view import BudgetView
from inspector.gui.pages.chat.conversation_editor import ConversationEditor
from inspector.gui.pages.chat.dataset_view import DatasetView
from inspector.gui.pages.chat.preview import Preview
from inspector.gui.pages.chat.template_editor import TemplateEditor
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList
from inspector.gui.tokens.token_cards import TokenCards

_DRAFT = "conversation"
_EXAMPLE = Conversation(
    [
        {"role": "system", "content": "Answer briefly."},
        {"role": "user", "content": "What colour is a teal duck?"},
        {"role": "assistant", "content": "Mostly brown."},
    ]
)


def _work_out(
    checkpoint: Checkpoint, setup: Setup, conversation: Conversation
) -> tuple[Prompt, list[Finding]]:
    prompt = setup.prompt(checkpoint, conversation)
    _ = prompt.counts, prompt.mask, prompt.cost_of_tools, prompt.preamble  # not on the window's thread
    findings = diagnose(prompt)
    if not checkpoint.templates and prompt.template.source.startswith("built-in"):
        effect = f"Its files have no chat template, so {prompt.template.source} is shown."
        findings.append(finding("no-template", "the tokenizer", effect=effect))
    return prompt, findings


class ChatPage(Page):
    name, about_the_text = "chat", False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._path: Path | None = None
        self._error_line: int | None = None
        self._rendering, self._reading, self._counting = Jobs(self), Jobs(self), Jobs(self)
        self.editor, self.templates = ConversationEditor(self, session), TemplateEditor(self, session)
        self.preview, self.findings = Preview(session, self.templates.choice), FindingList("Findings")
        self.budget, self.dataset = BudgetView(session), DatasetView(session)
        self._lay_out()
        self._connect()
        self.editor.set(self._draft())

    def _lay_out(self) -> None:
        self.generation_prompt = basics.check_box(
            "Generation prompt",
            False,
            self._set_generation_prompt,
            "End with the header that asks the model for a reply.",
        )
        self.plain_content = basics.check_box(
            "Content as plain text",
            False,
            self._setup_changed,
            "Text in a message does not become a special token.",
        )
        self.row = forms.Number(1, (1, 1), self._read_row)
        self.row.setAccessibleName("Row")
        self.row.setPrefix("Row ")
        self.row.setKeyboardTracking(False)
        self.row.hide()
        self.file_name = basics.Elided("muted")
        source = basics.row(
            basics.tool_button("Open rows…", self._choose_file, "link"), self.file_name, self.row
        )
        source.setStretch(1, 1)
        self.left = basics.TabPanel("Conversation", self.editor.tabs | self.templates.tabs)
        basics.fill(self.left.body, basics.row(self.generation_prompt, self.plain_content, None), source)
        views = {"Findings": self.findings, "IDs and bytes": TokenCards(self.session, self.preview.document)}
        self.below = basics.TabPanel(
            "Results", views | {"Budget": basics.scrolled(self.budget), "Data set": self.dataset}
        )
        right = basics.splitter("chat-right", Qt.Orientation.Vertical, (self.preview, 54), (self.below, 46))
        basics.column(
            self, basics.splitter(self.name, Qt.Orientation.Horizontal, (self.left, 40), (right, 60))
        )

    def _connect(self) -> None:
        self.editor.changed.connect(self._conversation_changed)
        self.editor.chosen.connect(self._show_message)
        self.templates.changed.connect(self._setup_changed)
        for failure in (
            self.editor.failed,
            self._rendering.failed,
            self._reading.failed,
            self._counting.failed,
        ):
            failure.connect(self._show_error)
        self.left.tabs.currentChanged.connect(self._refresh_editors)
        self.preview.line_wanted.connect(self._go_to_error)
        self.findings.chosen.connect(
            lambda chosen: self.preview.document.select_range(*chosen.span or (0, 0))
        )
        self.budget.changed.connect(self._show_budget)
        self.budget.drop.clicked.connect(self._drop_messages)
        self.dataset.wanted.connect(self.check_dataset)
        self.dataset.row_chosen.connect(lambda row: self.row.setValue(row + 1))

    def _draft(self) -> Conversation:
        try:
            return conversations.parse(self.session.settings.drafts.get(_DRAFT, ""), "")
        except InspectorError:
            return _EXAMPLE

    def _refresh_editors(self) -> None:
        self.editor.refresh_json()
        self.templates.refresh_text()
        self.templates.edit.mark_line(self._error_line)

    def _set_generation_prompt(self, wanted: bool) -> None:
        self.editor.set(replace(self.editor.conversation, add_generation_prompt=wanted))

    def _conversation_changed(self) -> None:
        conversation = self.editor.conversation
        with QSignalBlocker(self.generation_prompt), QSignalBlocker(self.templates):
            self.generation_prompt.setChecked(conversation.add_generation_prompt)
            self.templates.follow_tools(bool(conversation.tools))
        self.session.keep_draft(_DRAFT, json.dumps(conversation.as_json()))
        self._render()

    def _setup_changed(self, *_: object) -> None:
        self.dataset.forget()
        self._render()

    def _setup(self) -> Setup:
        return Setup(
            self.templates.for_every_row,
            dict(self.editor.conversation.variables),
            self.plain_content.isChecked(),
        )

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh_editors()
        self._render()

    def _render(self) -> None:
        if (opened := self.session.opened) and self.isVisible():
            setup, conversation = self._setup(), self.editor.conversation
            self._rendering.start(
                in_one_step(lambda: _work_out(opened.checkpoint, setup, conversation)), self._show
            )

    def _show(self, result: tuple[Prompt, list[Finding]]) -> None:
        prompt, findings = result
        self._error_line = None
        self.templates.edit.mark_line(None)
        self.preview.show_prompt(prompt, findings)
        self.findings.show_findings(findings, "Nothing to report: this conversation is sound.")
        self.below.annotate("Findings", len(problems_among(findings)))
        self.budget.show_prompt(prompt)

    def _show_budget(self) -> None:
        if (budget := self.budget.budget) and self.preview.prompt:
            self.editor.show_counts(self.preview.prompt.counts, budget.dropped)
            self.below.annotate("Budget", "over" * (budget.spare < 0))
            self.dataset.set_limit(budget.window)

    def _drop_messages(self) -> None:
        conversation, budget = self.editor.conversation, self.budget.budget
        if budget and not self._rendering.busy:
            kept = [each for number, each in enumerate(conversation.messages) if number not in budget.dropped]
            self.editor.set(replace(conversation, messages=kept))

    def _show_error(self, error: InspectorError) -> None:
        self._rendering.cancel()
        self._error_line = error.line if isinstance(error, TemplateProblem) else None
        self.templates.edit.mark_line(self._error_line)
        self.preview.show_error(str(error), has_line=bool(self._error_line))

    def _go_to_error(self) -> None:
        self.left.show_tab("Template")
        self.templates.edit.go_to_line(self._error_line or 1)

    def _show_message(self, index: int) -> None:
        if (prompt := self.preview.prompt) and index < len(prompt.turns):
            self.preview.document.select_range(prompt.turns[index].body, prompt.turns[index].end)

    def _choose_file(self) -> None:
        if path := dialogs.choose_file(self, "Open conversations: JSON or JSON Lines"):
            self.open_rows(path)

    def open_rows(self, path: Path) -> None:
        def show_count(count: int) -> None:
            self.row.setMaximum(count)
            self.row.setSuffix(f" of {count:,}")
            self.row.setVisible(count > 1)

        self._path = path
        self.dataset.forget()
        self.file_name.setText(harmless(path.name))
        with QSignalBlocker(self.row):
            self.row.setValue(1)
            self.row.setMaximum(2**31 - 1)
        self._counting.start(count_rows(path), show_count)
        self._read_row()

    def _read_row(self) -> None:
        if path := self._path:
            index = self.row.value() - 1
            work = in_one_step(
                lambda: conversations.row_at(conversations.rows_of(path), index, path.name).conversation()
            )
            self._reading.start(work, lambda conversation: self.editor.set(conversation, row=0))

    def check_dataset(self) -> None:
        if self._path is None:
            self._choose_file()
        if self._path and self.session.checkpoint:
            self.dataset.start(self.session.checkpoint, self._setup(), self._path)

    def take_files(self, paths: list[Path]) -> bool:
        path = paths[0]
        if path.suffix.lower() in (".jinja", ".jinja2", ".j2"):
            self.templates.open_file(path)
        elif (
            path.suffix.lower() in (".json", ".jsonl", ".ndjson")
            and path.is_file()
            and not _is_tokenizer(path)
        ):
            self.open_rows(path)
        else:
            return False
        return True

    def focus_main(self) -> None:
        self.editor.table.setFocus()

    @property
    def busy(self) -> bool:
        return self.preview.text.feeding


def _is_tokenizer(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".json" and detect.looks_like_tokenizer(path)
    except InspectorError:
        return False
