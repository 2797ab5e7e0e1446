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
from inspector.editing.fixes.table import has_fixes
from inspector.errors import InspectorError
from inspector.findings import Finding, problems_among
from inspector.formats import detect
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.editing.fix_panel import FixPanel, choice_row
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.page import Page
from inspector.gui.pages.chat.budget_view import BudgetView
from inspector.gui.pages.chat.conversation_editor import ConversationEditor
from inspector.gui.pages.chat.preview import Preview
from inspector.gui.pages.chat.template_editor import TemplateEditor
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList
from inspector.gui.tokens.token_cards import TokenCards

_DRAFT_KEY = "conversation"
_TEMPLATE_SUFFIXES = (".jinja", ".jinja2", ".j2")
_ROWS_SUFFIXES = (".json", ".jsonl", ".ndjson")
_MAX_ROW_NUMBER = 2**31 - 1  # the most that a spin box can hold
_EXAMPLE = Conversation(
    [
        {"role": "system", "content": "Answer briefly."},
        {"role": "user", "content": "What colour is a teal duck?"},
        {"role": "assistant", "content": "Mostly brown."},
    ]
)


def _render_and_check(
    checkpoint: Checkpoint, setup: Setup, conversation: Conversation
) -> tuple[Prompt, list[Finding]]:
    prompt = setup.prompt(checkpoint, conversation)
    # These are cached on first use. Using them here keeps that work off the window's thread.
    _ = prompt.counts, prompt.mask, prompt.cost_of_tools, prompt.preamble
    findings = diagnose(prompt)
    if not checkpoint.templates and prompt.template.source.startswith("built-in"):
        effect = f"Its files have no chat template, so {prompt.template.source} is shown."
        findings.append(finding("no-template", "the tokenizer", effect=effect))
    return prompt, findings


class ChatPage(Page):
    """A conversation and its template on the left; the prompt and what was found in it on the right."""

    name = "chat"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows_path: Path | None = None
        self._error_line: int | None = None
        self._chosen_code = ""  # of the finding that the user chose, which stays chosen while it lasts
        self._rendering = Jobs(self)
        self._reading = Jobs(self)
        self._counting = Jobs(self)
        self.editor = ConversationEditor(self, session)
        self.templates = TemplateEditor(self, session)
        self.preview = Preview(session, self.templates.choice)
        self.preview.body.insertWidget(0, self.templates.ollama.notice)
        self.findings = FindingList("Findings")
        self.fixes = FixPanel(session)
        self.budget = BudgetView(session)
        self._lay_out()
        self._connect()
        self.editor.set(self._saved_conversation())

    def _lay_out(self) -> None:
        self.generation_prompt = basics.check_box(
            "Generation prompt",
            checked=False,
            toggled=self._set_generation_prompt,
            tip="End with the header that asks the model for a reply.",
        )
        self.continue_final = basics.check_box(
            "Continue the last message",
            checked=False,
            toggled=self._set_continuing,
            tip="Stop inside the last message, for the model to go on with it: continue_final_message.",
        )
        self.plain_content = basics.check_box(
            "Content as plain text",
            checked=False,
            toggled=self._setup_changed,
            tip="Text in a message does not become a special token.",
        )
        self.row = forms.Number(1, allowed=(1, 1), changed=self._read_row)
        self.row.setToolTip("Which conversation of the file is shown.")
        self.row.setAccessibleName("Row")
        self.row.setPrefix("Row ")
        self.row.setKeyboardTracking(False)
        self.row.hide()
        self.file_name = basics.Elided("muted")
        open_button = basics.tool_button("Open conversations…", self._choose_file, role="link")
        open_button.setToolTip("Open a file of conversations, such as JSON Lines, and step through them.")
        source = basics.row(open_button, self.file_name, self.row)
        source.setStretch(1, 1)
        endings = basics.row(self.generation_prompt, self.continue_final, None)
        self.left = basics.TabPanel("Conversation", self.editor.tabs | self.templates.tabs)
        basics.fill(self.left.body, endings, self.plain_content, source)

        results = {
            "Findings": basics.splitter(
                "chat-findings", Qt.Orientation.Horizontal, (self.findings, 55), (self.fixes, 45)
            ),
            "IDs and bytes": TokenCards(self.session, self.preview.document),
            "Budget": basics.scrolled(self.budget),
        }
        self.whole_set = basics.tool_button("Check a whole data set", self._check_data_set, role="link")
        self.whole_set.setToolTip(
            "Check every row of the open file with this template, on the Data set page."
        )
        self.below = basics.TabPanel("Results", results, self.whole_set)
        right = basics.splitter("chat-right", Qt.Orientation.Vertical, (self.preview, 58), (self.below, 42))
        both_sides = basics.splitter(self.name, Qt.Orientation.Horizontal, (self.left, 40), (right, 60))
        basics.column(self, both_sides)

    def _connect(self) -> None:
        self.editor.changed.connect(self._conversation_changed)
        self.editor.chosen.connect(self._show_message)
        self.templates.changed.connect(self._setup_changed)
        # A fix for the last checkpoint must not be applied to this one.
        self.session.tokenizer_changed.connect(lambda: self.fixes.say(""))
        self.templates.ollama.requested.connect(lambda: self.left.show_tab("Template"))
        self.editor.failed.connect(self._show_error)
        for jobs in (self._rendering, self._reading, self._counting):
            jobs.failed.connect(self._show_error)
        self.left.tabs.currentChanged.connect(self._refresh_editors)
        self.preview.line_requested.connect(self._go_to_error)
        self.findings.chosen.connect(self._show_finding)
        self.findings.opened.connect(self._show_finding)
        self.findings.chosen.connect(self._show_fixes)
        self.budget.changed.connect(self._show_budget)
        self.budget.drop.clicked.connect(self._drop_messages)

    def _saved_conversation(self) -> Conversation:
        try:
            return conversations.parse(self.session.settings.drafts.get(_DRAFT_KEY, ""), "")
        except InspectorError:
            return _EXAMPLE

    def _refresh_editors(self) -> None:
        self.editor.refresh_json()
        self.templates.refresh_text()
        self.templates.edit.mark_line(self._error_line)

    def _set_generation_prompt(self, wanted: bool) -> None:
        """A prompt either starts a new message or continues the last, so each box clears the other."""
        self.editor.set(
            replace(self.editor.conversation, add_generation_prompt=wanted, continue_final_message=False)
        )

    def _set_continuing(self, wanted: bool) -> None:
        self.editor.set(
            replace(self.editor.conversation, add_generation_prompt=False, continue_final_message=wanted)
        )

    def _conversation_changed(self) -> None:
        conversation = self.editor.conversation
        with (
            QSignalBlocker(self.generation_prompt),
            QSignalBlocker(self.continue_final),
            QSignalBlocker(self.templates),
        ):
            self.generation_prompt.setChecked(conversation.add_generation_prompt)
            self.continue_final.setChecked(bool(conversation.continued_field))
            self.templates.follow_tools(conversation.tools is not None)
        self.session.keep_draft(_DRAFT_KEY, json.dumps(conversation.as_json()))
        self._render()

    def _setup_changed(self, *_: object) -> None:
        self._render()

    def _setup(self) -> Setup:
        return Setup(
            template=self.templates.for_every_row,
            variables=dict(self.editor.conversation.variables),
            plain_content=self.plain_content.isChecked(),
        )

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh_editors()
        self._render()

    def _render(self) -> None:
        opened = self.session.opened
        if opened is None or not self.isVisible():
            return
        setup = self._setup()
        conversation = self.editor.conversation
        work = in_one_step(lambda: _render_and_check(opened.checkpoint, setup, conversation))
        self._rendering.start(work, self._show_prompt)

    def _show_prompt(self, result: tuple[Prompt, list[Finding]]) -> None:
        prompt, findings = result
        self._error_line = None
        self.templates.edit.mark_line(None)
        self.preview.show_prompt(prompt, findings)
        self._list_findings(findings)
        self.below.annotate("Findings", len(problems_among(findings)))
        self.budget.show_prompt(prompt)

    def _list_findings(self, findings: list[Finding]) -> None:
        self.findings.show_findings(findings, "Nothing to report: this conversation is sound.")
        self.fixes.setVisible(bool(findings))
        if findings:
            codes = [each.code for each in self.findings.findings]
            row = codes.index(self._chosen_code) if self._chosen_code in codes else 0
            with QSignalBlocker(self.findings):  # The selection in the preview stays the user's.
                self.findings.setCurrentRow(row)
            self._show_fixes(findings[row])

    def _show_fixes(self, chosen: Finding) -> None:
        if self.templates.is_the_checkpoints or chosen.code == "no-template" or not has_fixes(chosen.code):
            self.fixes.show_finding(chosen, self.session.checkpoint)
            return
        button = basics.button("Put it in", self.templates.put_into_checkpoint)
        reason = "Fixes act on the checkpoint, which does not hold the template on show."
        self.fixes.show_rows(choice_row(button, "Put this template into the checkpoint first", reason))

    def _show_budget(self) -> None:
        budget = self.budget.budget
        if budget and self.preview.prompt:
            self.editor.show_counts(self.preview.prompt.counts, budget.dropped)
            self.below.annotate("Budget", "over" if budget.spare < 0 else "")

    def _drop_messages(self) -> None:
        conversation = self.editor.conversation
        budget = self.budget.budget
        # While a rendering runs, the budget is still that of an earlier conversation.
        if budget and not self._rendering.busy:
            kept = [
                message for index, message in enumerate(conversation.messages) if index not in budget.dropped
            ]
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
        prompt = self.preview.prompt
        if prompt and index < len(prompt.turns):
            turn = prompt.turns[index]
            self.preview.document.select_range(turn.body, turn.end)

    def _show_finding(self, chosen: Finding) -> None:
        self._chosen_code = chosen.code
        start, end = chosen.span or (0, 0)
        self.preview.document.select_range(start, end)

    def _choose_file(self) -> None:
        if path := dialogs.choose_file(self, "Open conversations: JSON or JSON Lines"):
            self.open_rows(path)

    def open_rows(self, path: Path) -> None:
        self._rows_path = path
        self.file_name.setText(harmless(path.name))
        with QSignalBlocker(self.row):
            self.row.setValue(1)
            self.row.setMaximum(_MAX_ROW_NUMBER)  # until the rows have been counted
        self._counting.start(count_rows(path), self._show_row_count)
        self._read_row()

    def _show_row_count(self, count: int) -> None:
        self.row.setMaximum(count)
        self.row.setSuffix(f" of {count:,}")
        self.row.setVisible(count > 1)

    def _read_row(self) -> None:
        path = self._rows_path
        if path is None:
            return
        index = self.row.value() - 1
        work = in_one_step(lambda: _read_conversation(path, index))
        self._reading.start(work, lambda conversation: self.editor.set(conversation, row=0))

    def _check_data_set(self) -> None:
        paths = (str(self._rows_path),) if self._rows_path else ()
        self.session.data_requested.emit(paths, self._setup())

    def take_conversation(self, conversation: Conversation, setup: Setup) -> None:
        self._reading.cancel()
        self._counting.cancel()
        self._rows_path = None
        self.file_name.clear()
        self.row.hide()
        self.templates.choose(setup.template)
        self.plain_content.setChecked(setup.plain_content)
        self.editor.set(conversation, row=0)

    def take_files(self, paths: list[Path]) -> bool:
        path = paths[0]
        suffix = path.suffix.lower()
        if suffix in _TEMPLATE_SUFFIXES:
            self.templates.open_file(path)
            return True
        if suffix in _ROWS_SUFFIXES and path.is_file() and not _is_tokenizer(path):
            self.open_rows(path)
            return True
        return False

    def focus_main(self) -> None:
        self.editor.table.setFocus()

    @property
    def busy(self) -> bool:
        return self.preview.text.feeding


def _read_conversation(path: Path, index: int) -> Conversation:
    rows = conversations.rows_of(path)
    return conversations.row_at(rows, index, path.name).conversation()


def _is_tokenizer(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".json" and detect.looks_like_tokenizer(path)
    except InspectorError:
        return False
