"""Write resources/transformers-classes.json from the installed `transformers`."""

import inspect
import json
from collections import defaultdict
from pathlib import Path

import transformers
from transformers.models.auto import tokenization_auto
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")


def default_roles(tokenizer_class):
    """A class that passes its arguments on, as DistilBERT's does, has its parent's defaults."""
    for each in tokenizer_class.__mro__:
        parameters = inspect.signature(each.__init__).parameters
        defaults = {
            role: parameters[f"{role}_token"].default for role in ROLES if f"{role}_token" in parameters
        }
        if defaults:
            return {role: text for role, text in defaults.items() if isinstance(text, str)}
    return {}


def main():
    model_types = defaultdict(list)
    for model_type, name in tokenization_auto.TOKENIZER_MAPPING_NAMES.items():
        if name:
            model_types[name.removesuffix("Fast")].append(model_type)
    older_names = (
        "BartTokenizer",
        "ConvBertTokenizer",
        "DistilBertTokenizer",
        "ElectraTokenizer",
        "LongformerTokenizer",
        "SqueezeBertTokenizer",
    )
    classes = {}
    for name in sorted({*model_types, *older_names}):
        found = tokenization_auto.tokenizer_class_from_name(name)
        classes[name] = {"roles": default_roles(found), "model_types": sorted(model_types[name])}
        if found.__name__ != name:
            classes[name]["is"] = found.__name__
    rows = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(row, ensure_ascii=False)}" for name, row in classes.items()
    )
    overruling = sorted(tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS)
    path = Path(__file__).resolve().parents[2] / "resources" / "transformers-classes.json"
    path.write_text(
        f'{{"transformers": "{transformers.__version__}",\n'
        f'"model_types_that_overrule": {json.dumps(overruling)},\n'
        f'"whisper_languages": {json.dumps(TO_LANGUAGE_CODE)},\n'
        f'"classes": {{\n{rows}\n}}}}\n',
        "utf-8",
    )


if __name__ == "__main__":
    main()
