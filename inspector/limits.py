"""Sizes past which input is refused. Below them, time and memory grow in step with the input."""

MEGABYTE = 1_000_000

PANE_BYTES = 50 * MEGABYTE  # of text in the window's editor
TOKENIZER_FILE_BYTES = 256 * MEGABYTE
SAFETENSORS_HEADER_BYTES = 100 * MEGABYTE
RECORD_BYTES = 64 * MEGABYTE  # of one row or line, or one stretch of a corpus with no safe cut
VOCABULARY_TOKENS = 2_000_000
# Tables are indexed by ID, so gaps cost memory too.
TOKEN_ID = 2 * VOCABULARY_TOKENS
# For tokens whose merges or prefixes must be worked out, which takes time with the square of the length.
TOKEN_LENGTH = 4096
# For one rendering of a chat template.
RENDERING_SECONDS = 5
RENDERED_BYTES = 16 * MEGABYTE
# Of lists and objects in what a template is given. Templates and JSON walk a value by recursion.
NESTING = 100
# Places in a text are kept as 32-bit integers.
TEXT_CHARACTERS = 2**31 - 1


NORMALIZED_GROWTH = 100


def normalized_length(characters: int) -> int:
    """Return how long the stages may make a text. The constant leaves room for what they put around a short one."""
    return NORMALIZED_GROWTH * characters + 1024


def pattern_seconds(characters: int) -> float:
    """Return how long a pattern may search this much text: about fifty times what a sound pattern needs."""
    return 2 + characters * 1e-5


# A save carries a checkpoint's other files along while they are this small, and names the rest.
CARRIED_FILE_BYTES = 16 * MEGABYTE
CARRIED_BYTES = 64 * MEGABYTE
CARRIED_FILES = 200
