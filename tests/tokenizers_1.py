"""`tokenizers` 1.0 as an oracle. It runs in a process of its own, since the tests import 0.23 under that name."""

import json
import os
import subprocess
import sys

REQUIREMENT = "tokenizers==1.0.1"


class Refused(Exception):
    """It cannot open a file, or encode a text."""


def install(folder):
    """Return what went wrong, or nothing."""
    options = ["--quiet", "--no-deps", "--no-cache-dir", "--only-binary=:all:", "--retries=1"]
    command = [sys.executable, "-m", "pip", "install", *options, "--target", str(folder), REQUIREMENT]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr.strip() if done.returncode else ""


class Tokenizers1:
    """The process, which answers one line of JSON with another."""

    def __init__(self, folder):
        self.process = subprocess.Popen(
            [sys.executable, __file__],
            env=os.environ | {"PYTHONPATH": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def _ask(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def convert(self, source, target):
        """Save a tokenizer.json at version 2.0."""
        self._ask("convert", str(source), str(target))
        return target

    def encode(self, path, texts, **options):
        """Return the IDs of each text, or of each pair of texts."""
        return self._ask("encode", str(path), texts, options)

    def decode(self, path, rows):
        return self._ask("decode", str(path), rows)


def _answer(action, path, argument, options=None):
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(path)
    compiled = tokenizer.compile()
    if action == "convert":
        return tokenizer.save(argument)
    if action == "encode":
        return [compiled.encode(text, padding=None, truncation=None, **options).ids for text in argument]
    return [compiled.decode(ids, skip_special_tokens=False) for ids in argument]


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            reply = {"result": _answer(*json.loads(line))}
        except Exception as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)
