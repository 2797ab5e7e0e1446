"""The chat templates: where each comes from, and how a copy that lost to it differs."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.analysis import diffs
from inspector.display import counted, harmless, shortened
from inspector.formats.templates import ChatTemplate
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.diff_view import DiffView
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.session import Opened, Session

_PREVIEW_LINES = 3
_PREVIEW_CHARACTERS = 300  # of each line
_MAX_DIFF_LINES = 20


def _provenance(name: str, template: ChatTemplate) -> str:
    """Say where a template is. Its source is a file's name, or else a phrase such as "built into the Starter"."""
    place = template.source if template.source.startswith("built") else f"from {template.source}"
    size = counted(template.normalized_text.count("\n") + 1, "line")
    which = "" if name == "default" else f"For {shortened(name, 40)}: "
    return harmless(f"{which}{size} of Jinja, {place}.")


class TemplateSection(Section):
    """The start of each template, with a link to the page that runs it."""

    def __init__(self, session: Session) -> None:
        chat = basics.tool_button("Open in Chat", partial(session.page_requested.emit, "chat"), "link")
        chat.setToolTip("See what the template makes of a conversation, and edit it.")
        super().__init__(
            session, "Chat template", "Turns a conversation into the text that the model gets", chat
        )

    def describe(self, opened: Opened) -> QWidget:
        parts: list[QWidget] = []
        for name, template in opened.checkpoint.templates.items():
            parts.append(basics.label(_provenance(name, template), wrap=True))
            parts += self._difference(template) if template.overrides else self._preview(template)
        return basics.stack(*parts) if parts else note("The files have none. That is usual for a base model.")

    def _preview(self, template: ChatTemplate) -> list[QWidget]:
        labels: list[QWidget] = []
        for line in template.normalized_text.strip().split("\n")[:_PREVIEW_LINES]:
            label = basics.Elided("muted")
            label.setFont(theme.mono(self.session.zoomed(12)))
            label.setText(harmless(shortened(line, _PREVIEW_CHARACTERS).expandtabs(4)))
            labels.append(label)
        return [basics.stack(*labels)]

    def _difference(self, template: ChatTemplate) -> list[QWidget]:
        warning = f"{template.overrides} has another template, which is not used. They differ like this:"
        view = DiffView(self.session, "Difference between the templates")
        view.show_unified(
            diffs.of_templates(
                template.overridden_text, template.normalized_text, template.overrides, template.source
            ),
            "Their text is the same, but they go by other names.",
        )
        view.fit_height(_MAX_DIFF_LINES)
        return [basics.label(harmless(warning), "warning", wrap=True), view]
