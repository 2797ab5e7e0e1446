"""The ways in which people write a place on the Hugging Face hub."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from inspector.display import quoted
from inspector.errors import InspectorError

MAIN = "main"

# These were published before the hub had owners, and papers and tutorials still name them so. They are listed
# here because asking the hub about any single word would send it every mistyped file name.
_OWNERLESS_MODELS = {
    "albert": [f"albert-{size}-v{n}" for size in ("base", "large", "xlarge", "xxlarge") for n in (1, 2)],
    "almanach": ["camembert-base"],
    "distilbert": [
        "distilbert-base-cased",
        "distilbert-base-cased-distilled-squad",
        "distilbert-base-german-cased",
        "distilbert-base-multilingual-cased",
        "distilbert-base-uncased",
        "distilbert-base-uncased-distilled-squad",
        "distilbert-base-uncased-finetuned-sst-2-english",
        "distilgpt2",
        "distilroberta-base",
    ],
    "FacebookAI": [
        "roberta-base",
        "roberta-large",
        "roberta-large-mnli",
        "xlm-roberta-base",
        "xlm-roberta-large",
    ],
    "google-bert": [
        "bert-base-cased",
        "bert-base-chinese",
        "bert-base-german-cased",
        "bert-base-multilingual-cased",
        "bert-base-multilingual-uncased",
        "bert-base-uncased",
        "bert-large-cased",
        "bert-large-cased-whole-word-masking",
        "bert-large-uncased",
        "bert-large-uncased-whole-word-masking",
        "bert-large-uncased-whole-word-masking-finetuned-squad",
    ],
    "google-t5": ["t5-small", "t5-base", "t5-large", "t5-3b", "t5-11b"],
    "openai-community": ["gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl", "openai-gpt"],
    "xlnet": ["xlnet-base-cased", "xlnet-large-cased"],
}
OLD_NAMES = {model: f"{owner}/{model}" for owner, models in _OWNERLESS_MODELS.items() for model in models}

_SITE = re.compile(r"hf://(?:models/)?|(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/", re.IGNORECASE)
_WORD = r"\w[\w.-]{0,95}"
# Any other slash in a revision is written %2F, as in the hub's own addresses.
_REVISION = r"(?P<revision>refs/pr/\d+|refs/convert/[\w.-]+|[^/@\s]+)"
_PATH = r"(?:/(?P<path>[^@]+))?"
_REPOSITORY = rf"(?P<repository>{_WORD}(?:/{_WORD})?)"
_FILE_PAGE = re.compile(rf"{_REPOSITORY}/(?:tree|blob|resolve|raw|commits?)/{_REVISION}{_PATH}", re.A)
_OTHER_PAGE = re.compile(rf"(?P<repository>{_WORD}/{_WORD})(?:\.git|/discussions(?:/\d+)?)", re.A)
_IDS = (
    re.compile(rf"{_REPOSITORY}@{_REVISION}{_PATH}", re.A),
    re.compile(rf"{_REPOSITORY}{_PATH}(?:@(?P<revision>[^@\s]+))?", re.A),
)
_NOT_OWNERS = ("datasets", "spaces", "collections", "papers", "docs", "blog", "models")


@dataclass(frozen=True)
class Place:
    """A repository on the hub, or a folder or a file in it."""

    repository: str
    revision: str = MAIN
    path: str = ""

    def __str__(self) -> str:
        """Return the shortest ID that `parse` reads back."""
        revision = self.revision if self.revision.startswith("refs/pr/") else quote(self.revision, safe="")
        at_revision = "" if self.revision == MAIN else f"@{revision}"
        return f"{self.repository}{at_revision}/{self.path}".rstrip("/")


def is_address(text: str) -> bool:
    """Say whether a text names the hub's site, so that it cannot be meant as a path."""
    return bool(_SITE.match(text.strip()))


def parse(text: str) -> Place | None:
    """Read an ID or an address. Return None for a text that is neither."""
    text = text.strip()
    if not is_address(text):
        return _place(text.removesuffix("/"), _IDS)
    rest = re.split("[?#]", _SITE.sub("", text, count=1))[0].rstrip("/")
    place = _place(rest, (_FILE_PAGE, _OTHER_PAGE, *_IDS))
    if place is None or rest.partition("/")[0] in _NOT_OWNERS:
        raise InspectorError(
            f"{quoted(rest)} is not the address of a model on the hub. One looks like hf.co/owner/model."
        )
    return place


def _place(text: str, forms: tuple[re.Pattern[str], ...]) -> Place | None:
    match = next(filter(None, (form.fullmatch(text) for form in forms)), None)
    if match is None:
        return None
    parts = match.groupdict()
    repository = parts["repository"]
    if "/" not in repository:
        repository = OLD_NAMES.get(repository.lower())
    revision = unquote(parts.get("revision") or MAIN)
    path = unquote(parts.get("path") or "")
    if repository and _stays_inside(revision) and (not path or _stays_inside(path)):
        return Place(repository, revision, path)
    return None


def _stays_inside(path: str) -> bool:
    """Revisions and subfolders are also looked up as paths in the hub's cache."""
    is_plain = path.isprintable() and not re.search(r"[\\:]", path)
    return is_plain and all(part not in ("", ".", "..") for part in path.split("/"))
