"""Each limit from both sides, in a process with capped memory and time. It needs Linux."""

import json
import resource
import subprocess
import sys
import time

from inspector import limits

from measuring import report

MEMORY, SECONDS = 4 << 30, 180


def capped(*arguments):
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "inspector", *map(str, arguments)],
        capture_output=True,
        timeout=SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    return done.returncode, done.stderr.decode(), time.perf_counter() - start


def both_sides(what, within, past):
    (status, errors, seconds), (refusal, message, delay) = capped(*within), capped(*past)
    met = status < 2 and refusal == 2 and "limit" in message and "Traceback" not in errors + message
    figure = (
        f"works in {seconds:.1f} s; past it, refused in {delay:.1f} s"
        if met
        else f"{status} {errors[-300:]!r}, {refusal} {message[-300:]!r}"
    )
    report(f"Limit: {what}", figure, "4 GB; 180 s", met)


def run(inputs):
    def files(name, *contents):
        for side, content in zip(("within", "past"), contents, strict=True):
            (path := inputs.scratch / side / name).parent.mkdir(exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            yield path

    text = inputs.large.read_bytes()[: limits.PANE_BYTES]
    both_sides(
        "50 MB in the pane",
        *(
            ("gui", "-f", path, "--screenshot", inputs.scratch / "a.png")
            for path in files("a.txt", text, text + b" ")
        ),
    )
    small = json.dumps({"model": {"type": "WordLevel", "vocab": {"a": 0}}})
    padded = files("a.json", *(small.ljust(limits.TOKENIZER_FILE_BYTES + more) for more in (0, 1)))
    both_sides("a tokenizer file of 256 MB", *(("encode", "-t", path, "a") for path in padded))
    words = "[UNK]\n" + "".join(f"w{number}\n" for number in range(limits.VOCABULARY_TOKENS - 1))
    both_sides(
        "2,000,000 tokens",
        *(("encode", "-t", path, "w7") for path in files("vocab.txt", words, words + "more\n")),
    )
    (rows := inputs.scratch / "rows.json").write_text('[{"role": "user", "content": "Hi"}]')
    loop = "{%% for a in range(%d) %%}{%% for b in range(100000) %%}{%% endfor %%}{%% endfor %%}x"
    for what, templates in (
        (
            "16 MB from a template",
            [f"{{{{ 'a b ' * {limits.RENDERED_BYTES // 4 + more} }}}}" for more in (-1, 1)],
        ),
        ("5 s for a template", [loop % 3, loop % 100_000]),
    ):
        both_sides(
            what, *(("chat", rows, "--ids", "--template", path) for path in files("a.jinja", *templates))
        )
    both_sides(
        "a pattern's time",
        *(("encode", "--count", "--preset", pattern, "a" * 5000 + "!") for pattern in ("a+", "(a|aa)+$")),
    )
