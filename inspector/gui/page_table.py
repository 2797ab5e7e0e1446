"""The table of pages. The sidebar, the View menu, Ctrl+K and `--page` all read it, so it must not import Qt."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PageRow:
    """One page. Its class is `NamePage` in `gui/pages/NAME/page.py`."""

    name: str  # as `--page` and the settings know it
    title: str
    group: str  # its heading in the sidebar
    icon: str  # a file in resources/icons, without ".svg"
    shortcut: str = ""
    description: str


# In the sidebar's order, with the rows of a group together.
_ROWS = (
    PageRow(
        name="inspect",
        title="Inspect",
        group="Text",
        icon="inspect",
        shortcut="Ctrl+1",
        description="See how a text splits into tokens, and why",
    ),
    PageRow(
        name="chat",
        title="Chat",
        group="Text",
        icon="chat",
        shortcut="Ctrl+7",
        description="See what a model gets of a conversation, and edit the chat template",
    ),
    PageRow(
        name="summary",
        title="Summary",
        group="Tokenizer",
        icon="summary",
        shortcut="Ctrl+4",
        description="The tokenizer's files, stages and special tokens",
    ),
    PageRow(
        name="vocabulary",
        title="Vocabulary",
        group="Tokenizer",
        icon="vocabulary",
        shortcut="Ctrl+3",
        description="Search and sort every token",
    ),
    PageRow(
        name="merges",
        title="Merges",
        group="Tokenizer",
        icon="merges",
        shortcut="Ctrl+2",
        description="Every merge by priority, with its tree",
    ),
    PageRow(
        name="embeddings",
        title="Embeddings",
        group="Tokenizer",
        icon="embeddings",
        description="Each token's row in the model, its neighbours, and the tokens that look under-trained",
    ),
    PageRow(
        name="problems",
        title="Problems",
        group="Tokenizer",
        icon="problems",
        shortcut="Ctrl+5",
        description="What is wrong with the tokenizer, and how to mend it",
    ),
    PageRow(
        name="data",
        title="Data set",
        group="Data",
        icon="data",
        description="Check a fine-tuning data set: what each row trains on, and which rows would do harm",
    ),
    PageRow(
        name="corpus",
        title="Corpus",
        group="Data",
        icon="corpus",
        description="How well the vocabulary fits your files: counts, the worst words, what is lost, and pruning",
    ),
    PageRow(
        name="batch",
        title="Batch",
        group="Data",
        icon="batch",
        shortcut="Ctrl+9",
        description="Chunk, pad or pack documents into rows of model input",
    ),
    PageRow(
        name="compare",
        title="Compare",
        group="Lab",
        icon="compare",
        shortcut="Ctrl+6",
        description="Put the open tokenizer beside others",
    ),
    PageRow(
        name="train",
        title="Train",
        group="Lab",
        icon="train",
        shortcut="Ctrl+8",
        description="Train a tokenizer, or follow training step by step",
    ),
)
PAGE_ROWS = {row.name: row for row in _ROWS}
