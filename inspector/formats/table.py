"""The table of formats. Detecting, downloading, listing and saving all read it."""

from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.formats import vocab_txt
from inspector.formats.base import Format
from inspector.formats.gguf import tokenizer as gguf
from inspector.formats.sentencepiece import model_file as sentencepiece
from inspector.formats.tiktoken import minbpe, ranks, tekken
from inspector.formats.tiktoken import writer as rank_writer
from inspector.formats.tokenizer_json import document as tokenizer_json
from inspector.formats.vocab_merges import pair

TOKENIZER_JSON = Format(
    id="tokenizer-json",
    title="tokenizer.json",
    usual_names=(("tokenizer.json",),),
    endings=(".json",),
    sniff=tokenizer_json.looks_like,
    read=tokenizer_json.read,
    write=tokenizer_json.write,
    patch=tokenizer_json.patch,
)
VOCAB_MERGES = Format(
    id="vocab-merges",
    title="vocab.json + merges.txt",
    usual_names=(("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe")),
    sniff=pair.looks_like,
    read=pair.read,
    write=pair.write,
)
RANK_FILE = Format(
    id="tiktoken",
    title="tiktoken rank file",
    usual_names=(("tokenizer.tiktoken",), ("tokenizer.model",)),
    endings=(".tiktoken",),
    sniff=ranks.looks_like,
    read=ranks.read,
    write=rank_writer.write,
    applies_split=True,
)
SENTENCEPIECE = Format(
    id="sentencepiece",
    title="SentencePiece",
    usual_names=(("tokenizer.model",), ("spiece.model",), ("sentencepiece.bpe.model",), ("spm.model",)),
    endings=(".model",),
    sniff=sentencepiece.looks_like,
    read=sentencepiece.read,
)
GGUF = Format(
    id="gguf",
    title="GGUF",
    usual_names=(),
    endings=(".gguf",),
    sniff=gguf.looks_like,
    read=gguf.read,
    uses_configs=False,
    holds_weights=True,
)

# Where a file could be of two formats, or a repository has the files of two, the earlier one is taken.
FORMATS = (
    TOKENIZER_JSON,
    GGUF,
    Format(
        id="minbpe",
        title="minbpe",
        usual_names=(),
        sniff=minbpe.looks_like,
        read=minbpe.read,
        uses_configs=False,
    ),
    Format(
        id="tekken",
        title="Tekken",
        usual_names=(("tekken.json",),),
        sniff=tekken.looks_like,
        read=tekken.read,
        uses_configs=False,
        uses_templates=True,
    ),
    SENTENCEPIECE,
    RANK_FILE,
    VOCAB_MERGES,
    Format(
        id="vocab-txt",
        title="vocab.txt",
        usual_names=(("vocab.txt",),),
        sniff=vocab_txt.looks_like,
        read=vocab_txt.read,
        write=vocab_txt.write,
    ),
)

WRITABLE = {format.id: format for format in FORMATS if format.write}
USUAL_NAME_SETS = tuple(dict.fromkeys(names for format in FORMATS for names in format.usual_names))
USUAL_NAMES = tuple(name for names in USUAL_NAME_SETS for name in names)


def writable(format_id: str) -> Format:
    if format_id not in WRITABLE:
        raise InspectorError(
            f"There is no format named {quoted(format_id)}. Choose one of {', '.join(WRITABLE)}."
        )
    return WRITABLE[format_id]
