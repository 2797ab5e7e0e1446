"""What Ollama keeps beside a model's own files, and writes its prompts with."""

from collections.abc import Mapping
from dataclasses import dataclass

from inspector.formats.templates import ChatTemplate


@dataclass(frozen=True, kw_only=True)
class OllamaSettings:
    """The parts of a Modelfile that bear on a prompt. The template is in Go's language: it is shown, and never run."""

    template: str = ""
    renderer: str = ""  # the name of code in Ollama that writes the prompt in place of any template
    system: str = ""  # the system message for a conversation that has none
    stop_strings: tuple[str, ...] = ()

    def caveat(self, jinja_templates: Mapping[str, ChatTemplate], chosen: ChatTemplate | None) -> str:
        """Say how a preview with the chosen template, or else the model's own, stands to Ollama's prompt."""
        if self.renderer:
            own = f"Ollama writes this model's prompts with its {self.renderer} renderer, which is not run here."
        elif self.template:
            own = "Ollama has a Go template for this model, which is not run here."
        else:
            own = "Ollama has no Go template for this model."
        lacking = "" if jinja_templates else " The model has no Jinja template."
        if chosen and chosen not in jinja_templates.values():
            return f"{own}{lacking} The preview is of {chosen.source}, so Ollama's prompt can differ."
        if jinja_templates:
            return f"{own} The preview is of the model's Jinja template, so Ollama's prompt can differ."
        return own + lacking
