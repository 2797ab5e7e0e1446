"""A text that arrives in parts gets the tokens of the whole text."""

from dataclasses import replace

import pytest

from inspector.engine.encoding import joined
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.streaming import encode_stream

from helpers import SAMPLES

PROSE = (SAMPLES / "prose.txt").read_text("utf-8")
PARTS = [PROSE + " thr", "ee four<|endof", "text|>" + PROSE, PROSE]


@pytest.mark.parametrize("parts", [PARTS, []])
@pytest.mark.parametrize("template", [(None,), (1, None, 2), (1, None, 2, None, 3), (1,)])
def test_a_stream_equals_the_whole_text(starter, template, parts):
    pipeline = Pipeline(replace(starter._pipeline.definition, post_processor=PostProcessor(template)))
    streamed = joined(list(encode_stream(pipeline, parts, add_special=True)))
    assert streamed == pipeline.encode("".join(parts), add_special=True)


def test_tokens_come_before_the_whole_text_is_read(starter):
    parts = iter([PROSE] * 100)
    next(encode_stream(starter._pipeline, parts, add_special=True))
    assert len(list(parts)) > 90
