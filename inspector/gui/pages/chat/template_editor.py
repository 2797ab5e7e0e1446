"""Choosing and editing the template, and the special tokens that it can use."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from inspector.chat import built_in
from inspector.display import harmless
from inspector.editing.edits import SetRole, SetTemplate
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate, read_template
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column
from inspector.gui.editing.token_edits import ask_to_add, edit_token
from inspector.gui.editor.code_edit import JINJA, CodeEdit
from inspector.gui.pages.chat.ollama_view import OllamaView
from inspector.gui.session import Session
from inspector.gui.tokens.special_tokens import SpecialTokens

# Two entries in the list of templates stand for a template that can change. The others hold their own.
_TOKENIZERS_OWN = "own"
_CUSTOM = "custom"  # what the user typed or opened

_DRAFT_KEY = "chat template"


class TemplateEditor(QObject):
    """The list of templates to choose from, and the Template and Tokens tabs."""

    changed = Signal()

    def __init__(self, page: QWidget, session: Session) -> None:
        super().__init__(page)
        self._page = page
        self._session = session
        self._has_tools = False
        self._own_texts: list[str] | None = None
        draft = session.settings.drafts.get(_DRAFT_KEY)
        self._custom = ChatTemplate(draft, "your template") if draft else None
        self._guest: ChatTemplate | None = None  # one that came with a row from another page
        self.template = built_in.read("ChatML")
        self.choice = forms.Choice({}, self._apply_choice)
        self.choice.setToolTip("The chat template that turns the messages into one text.")
        self.choice.setAccessibleName("Template")
        self.edit = CodeEdit(page, session, "Template", JINJA)
        self.edit.edited.connect(lambda: self._use_custom(ChatTemplate(self.edit.text, "your template")))
        self.ollama = OllamaView(session)
        self.tokens = SpecialTokens(
            session,
            Column("Template", self._usage, width=150, tip="Whether the chat template writes this token"),
        )
        open_button = basics.tool_button("Open…", self._ask_to_open, role="link")
        open_button.setToolTip("Try a template from a file.")
        save_button = basics.tool_button("Save as…", self._ask_to_save, role="link")
        save_button.setToolTip("Write this template to a file.")
        self.add_token = basics.tool_button("Add a token…", partial(ask_to_add, page, session), role="link")
        self.add_token.setToolTip("Add a special token, in every file that names one.")
        self.as_padding = basics.tool_button("Use as padding", self._pad_with_chosen, role="link")
        self.as_padding.setToolTip(
            "Make the chosen token the padding token. Nothing is written before you save."
        )
        self.put_in = basics.button("Put it into the checkpoint", self.put_into_checkpoint)
        self.put_in.setToolTip("Make this the checkpoint's own template. Nothing is written before you save.")
        hint = basics.label("Edits show in the preview at once.", "muted")
        template_heading = basics.row(hint, None, open_button, save_button)
        tokens_heading = basics.row(self.add_token, self.as_padding, None)
        self.tabs = {
            "Template": basics.stack(template_heading, self.edit, self.put_in, self.ollama),
            "Tokens": basics.stack(tokens_heading, self.tokens),
        }
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._follow_tokenizer()

    def _follow_tokenizer(self) -> None:
        """The chosen template stays through an edit, unless that changed the checkpoint's own."""
        before = self._own_texts
        checkpoint = self._session.checkpoint
        self._own_texts = [each.text for each in checkpoint.templates.values()] if checkpoint else []
        stays = self._session.keeps_place and self._own_texts == before
        self._offer(self.choice.value if stays else _TOKENIZERS_OWN)

    def _own_template(self) -> ChatTemplate | None:
        checkpoint = self._session.checkpoint
        return checkpoint.own_template(tools=self._has_tools) if checkpoint else None

    def _offer(self, chosen: object) -> None:
        """Fill the list of templates, and choose this entry."""
        checkpoint = self._session.checkpoint
        own = self._own_template()
        choices: dict[str, object] = {}
        if checkpoint and own:
            choices[harmless(f"The tokenizer's ({own.source})")] = _TOKENIZERS_OWN
            if len(checkpoint.templates) > 1:
                for name, template in checkpoint.templates.items():
                    choices[harmless(f"{name} ({template.source})")] = template
        choices |= {f"Built in: {name}": built_in.read(name) for name in built_in.NAMES}
        if self._custom:
            choices[harmless(self._custom.source)] = _CUSTOM
        if self._guest and self._guest not in choices.values():
            choices[harmless(f"The data set's ({self._guest.source})")] = self._guest
        self.choice.offer(choices, chosen)
        self._apply_choice()

    def choose(self, template: ChatTemplate | None) -> None:
        """Use this template, or with None the tokenizer's own. What the user has typed stays on offer."""
        is_custom = template is not None and template == self._custom
        self._guest = None if is_custom else template
        self._offer(_CUSTOM if is_custom else template or _TOKENIZERS_OWN)

    @property
    def for_every_row(self) -> ChatTemplate | None:
        """The chosen template, or None for the tokenizer's own, which can depend on a row's tools."""
        return None if self.choice.value == _TOKENIZERS_OWN else self.template

    def follow_tools(self, has_tools: bool) -> None:
        """A tokenizer may have another template for conversations with tools."""
        if has_tools != self._has_tools:
            self._has_tools = has_tools
            self._offer(self.choice.value)

    def _apply_choice(self) -> None:
        if self.choice.value == _TOKENIZERS_OWN:
            chosen = self._own_template()
        elif self.choice.value == _CUSTOM:
            chosen = self._custom
        else:
            chosen = self.choice.value
        self.template = chosen or self.template
        self.put_in.setHidden(self.is_the_checkpoints)
        self.ollama.refresh(self.template)
        self.refresh_text()
        self.tokens.viewport().update()
        self.changed.emit()

    def refresh_text(self) -> None:
        if self.edit.isVisible():
            self.edit.load(self.template.text)

    def _use_custom(self, template: ChatTemplate) -> None:
        self._custom = template
        self._session.keep_draft(_DRAFT_KEY, template.text)
        self._offer(_CUSTOM)

    def open_file(self, path: Path) -> None:
        try:
            self._use_custom(read_template(path))
        except InspectorError as error:
            self._session.problem.emit(error)

    def _ask_to_open(self) -> None:
        if path := dialogs.choose_file(self._page, "Open a .jinja template"):
            self.open_file(path)

    def _ask_to_save(self) -> None:
        if path := dialogs.choose_target(self._page, "Save the template", "chat_template.jinja"):
            self._session.write({path: self.template.text.encode("utf-8", "replace")}, f"Saved {path}.")

    def _usage(self, token_id: int) -> str:
        """Say "used" if the template spells this token out, or names it by a variable such as eos_token."""
        opened = self._session.opened
        if opened is None:
            return ""
        spelling = opened.pipeline.vocabulary.spelling(token_id)
        if spelling in self.template.text:
            return "used"
        variables = [f"{role}_token" for role, token in opened.checkpoint.roles.items() if token == spelling]
        is_named = any(re.search(rf"\b{re.escape(variable)}\b", self.template.text) for variable in variables)
        return "used" if is_named else ""

    def _pad_with_chosen(self) -> None:
        edit_token(self._session, self.tokens.current_key, partial(SetRole, "pad"))

    @property
    def is_the_checkpoints(self) -> bool:
        """Whether the template in the preview is one that the checkpoint holds."""
        checkpoint = self._session.checkpoint
        held = checkpoint.templates.values() if checkpoint else ()
        return any(each.normalized_text == self.template.normalized_text for each in held)

    def put_into_checkpoint(self) -> None:
        """The template takes the place of the one that this conversation would get."""
        checkpoint = self._session.checkpoint
        templates = checkpoint.templates if checkpoint else {}
        name = next((name for name, each in templates.items() if each is self._own_template()), "default")
        self._session.editing.apply([SetTemplate(self.template.text, name)])
