"""A seeded monkey at the real window. MONKEY_ACTIONS=10000 makes the run a long one."""

import gc
import os
import random
import shutil
import sys
import tempfile
import weakref
from functools import partial
from pathlib import Path

import psutil
import pytest
import safetensors.numpy
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from inspector.editing import edits
from inspector.editing.surgery import AddToken
from inspector.gui import dialogs
from inspector.gui.editing.token_chooser import TokenChooser
from inspector.gui.library_menu import LibraryMenu
from inspector.gui.startup import PAGES

from checkpoints import INPUT, chat_model, contents, gguf_model, table
from helpers import SAMPLES, byte_vocabulary, rank_file, sentencepiece_model, write

ACTIONS, SEED = int(os.environ.get("MONKEY_ACTIONS", "400")), int(os.environ.get("MONKEY_SEED", "0"))
TEXTS = [
    "a",
    " the",
    "\n",
    "\r\n",
    "🦉",
    "किताब",
    "مرحبا",
    "<|endoftext|>",
    "<b>",
    "\udcff",
    "12345",
    "{{",
    " word" * 900,
]
PASTED_ROWS = """{"prompt": "One", "chosen": " two", "rejected": " <b>"}
{"input_ids": [1, 70, 9999999, -5], "labels": [-100, 70, 3, 3]}
{"input_ids": []}
{"question": "Why?"}"""
KEYS = [
    getattr(Qt.Key, f"Key_{name}")
    for name in (
        "Left",
        "Right",
        "Up",
        "Down",
        "Home",
        "End",
        "Backspace",
        "Delete",
        "Escape",
        "F3",
        "Tab",
        "PageDown",
    )
]


@pytest.fixture
def files(tmp_path):
    named = {
        "pair/merges.txt": "t h\nth e\nt h",
        "bert/vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\n##s\na\n",
        "unigram/spiece.model": sentencepiece_model(),
        "bpe/tokenizer.model": sentencepiece_model(model_type="bpe", byte_fallback=True),
        "unknown.tiktoken": rank_file(b"th"),
        "broken/merges.txt": "qq x",
        "broken/vocab.json": byte_vocabulary(),
        "cut/tokenizer.json": '{"model": {',
        "empty.txt": "",
        "binary.bin": bytes(range(256)),
        "wide.txt": "wide text".encode("utf-16"),
        "old.txt": "café".encode("cp1252"),
        "rows.jsonl": '{"messages": [{"role": "user", "content": "Hi"}]}\n{oops\n',
        "bad.jinja": "{% for %}",
        "prose.txt": (SAMPLES / "prose.txt").read_bytes() * 20,
    }
    write(
        chat_model(tmp_path / "model"),
        {"model.safetensors": safetensors.numpy.save({INPUT: table(rows=310)})},
    )
    write(tmp_path, named)
    chat_model(tmp_path / "chat", pad_token="<|im_end|>")
    (tmp_path / "gguf").mkdir()
    gguf_model(tmp_path / "gguf/model.gguf")
    return [tmp_path / name for name in [*named, "pair", "broken", "gone.txt", "chat", "gguf/model.gguf"]]


def open_files_in(folder):
    return [each.path for each in psutil.Process().open_files() if Path(each.path).is_relative_to(folder)]


class Monkey:
    def __init__(self, launch, files):
        self.launch, self.files, self.chance, self.app = launch, files, random.Random(SEED), launch()
        self.as_saved = self.sources()
        self.means_to_restore = False
        self.closed_sessions = weakref.WeakSet()

    def answer(self, _parent, _title, _question, *choices):
        """A backup is restored only on purpose, or a source would change at a time that the monkey does not know."""
        if "Restore" in choices:
            return "Restore" if self.means_to_restore else None
        return self.chance.choice([None, *choices])

    def pick(self, kind):
        usable = [
            each for each in self.app.window.findChildren(kind) if each.isVisible() and each.isEnabled()
        ]
        return self.chance.choice(usable) if usable else None

    def type(self):
        if edit := self.pick(QPlainTextEdit):
            edit.insertPlainText(self.chance.choice(TEXTS))

    def fill_in(self):
        if field := self.pick(QLineEdit):
            is_number = isinstance(field.parent(), QAbstractSpinBox)
            field.selectAll()
            QTest.keyClicks(
                field,
                self.chance.choice(["0", "1", "7", "300"] if is_number else ["the", "(", "#3", "7", " "]),
            )
            QTest.keyClick(field, Qt.Key.Key_Return)

    def press_keys(self):
        if widget := self.pick(QAbstractScrollArea):
            widget.setFocus()
            for key in self.chance.choices(KEYS, k=3):
                QTest.keyClick(
                    widget,
                    key,
                    self.chance.choice([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier]),
                )

    def click_somewhere(self):
        if area := self.pick(QAbstractScrollArea):
            point = QPoint(self.chance.randrange(400), self.chance.randrange(120))
            target = area.viewport().childAt(point) or area.viewport()
            if type(target).__module__.startswith("inspector") or target is area.viewport():
                QTest.mouseMove(target, point := target.mapFrom(area.viewport(), point))
                QTest.mouseClick(target, Qt.MouseButton.LeftButton, pos=point)

    def press_button(self):
        if (button := self.pick(QAbstractButton)) and not (hasattr(button, "menu") and button.menu()):
            button.click()

    def choose(self):
        if box := self.pick(self.chance.choice([QComboBox, QTabBar])):
            box.setCurrentIndex(self.chance.randrange(max(box.count(), 1)))

    def slide(self):
        if slider := self.pick(QSlider):
            slider.setValue(self.chance.randint(slider.minimum(), slider.maximum()))

    def use_menu(self):
        """The library's entries would download."""
        actions = [
            each
            for each in self.app.window.findChildren(QAction)
            if each.isEnabled()
            and not isinstance(each.parent(), LibraryMenu)
            and each.text() not in ("&Quit", "&Library")
        ]
        self.chance.choice(actions).trigger()

    def find_anything(self):
        """Run an answer of the palette, but none that would download or quit."""
        self.app.window.find_anything()
        palette = self.app.window.command_palette
        palette.field.setText(self.chance.choice(["", "e", "7", "to", "export", *TEXTS[:8]]))
        self.app.bot.wait(self.chance.choice([0, 30]))
        rows = [
            row
            for row, entry in enumerate(palette.shown)
            if entry.kind != "Tokenizer" and entry.title not in ("Quit", "Library")
        ]
        if rows:
            palette.list.setCurrentRow(self.chance.choice(rows))
            palette.list.itemClicked.emit(palette.list.currentItem())

    def act_on_the_focus(self):
        if widget := self.pick(QAbstractScrollArea):
            widget.setFocus()
        window = self.app.window
        select_all = partial(window.router.press, QKeySequence.StandardKey.SelectAll)
        self.chance.choice([window.search, window.router.export, select_all])()

    def read_help(self):
        self.app.window.show_help("glossary.md")
        dialog = self.app.window.help
        dialog.search.setText(self.chance.choice(["", *TEXTS[:8]]))
        dialog.topics.setCurrentRow(self.chance.randrange(5))
        dialog.back.click()

    def change_size(self):
        if self.chance.random() < 0.3:
            self.app.window.present(not self.app.session.presenting)
        else:
            self.app.window.resize(*self.chance.choice([(1000, 650), (1440, 900)]))

    def turn_page(self):
        self.app.window.sidebar.buttons[self.chance.choice(PAGES)].click()

    def explore_weights(self):
        """Chance alone would seldom get as far as a model's map."""
        if self.app.session.weights.embeddings is None:
            self.app.session.open_tokenizer(str(self.files[0].parent.parent / "model"))
            self.app.window.show_page("embeddings")
            self.settle()
        self.app.session.embedding_requested.emit(self.chance.randrange(330))
        page = self.app.window.page("embeddings")
        page.views.tabs.setCurrentIndex(self.chance.randrange(3))
        self.chance.choice([page.map.draw, self.app.session.weights.ask_for_scan])()
        self.app.bot.wait(self.chance.choice([0, 200]))
        for key in self.chance.choices([*KEYS, Qt.Key.Key_Plus, Qt.Key.Key_Minus, Qt.Key.Key_Return], k=4):
            QTest.keyClick(page.map.canvas, key)
        point = QPoint(self.chance.randrange(400), self.chance.randrange(300))
        QTest.mouseClick(page.map.canvas, Qt.MouseButton.LeftButton, pos=point)

    def explore_data(self):
        """Chance alone would seldom open a data set that has rows of every kind."""
        self.app.window.show_page("data")
        page = self.app.window.page("data")
        if not page.run.summary or self.chance.random() < 0.3:
            sample = partial(page.open_data, (str(SAMPLES / "tuning.jsonl"),))
            self.chance.choice([sample, partial(page.open_data, text=PASTED_ROWS)])()
            self.settle()
        page.lengths.limit.setValue(self.chance.choice([0, 1, 20, 60]))
        page.details.tabs.setCurrentIndex(self.chance.choice([0, 0, 1, 2]))
        for widget in (page.counts, page.table, page.lengths.histogram):
            QTest.keyClick(widget, self.chance.choice([*KEYS, Qt.Key.Key_Down, Qt.Key.Key_2]))
        point = QPoint(self.chance.randrange(1, 250), 20)
        QTest.mouseClick(page.lengths.histogram, Qt.MouseButton.LeftButton, pos=point)

    def explore_corpus(self):
        """Chance alone would seldom get as far as a word's places, or a pruning."""
        self.app.window.show_page("corpus")
        page = self.app.window.page("corpus")
        if page.audit is None:
            page.sources.choose([SAMPLES / "corpus", SAMPLES / "prose.txt"])
            self.settle()
        page.panel.tabs.setCurrentIndex(self.chance.randrange(page.panel.tabs.count()))
        self.app.bot.wait(self.chance.choice([0, 200]))
        self.chance.choice([self.press_keys, self.fill_in, self.choose, self.slide])()
        if page.pruning.prune.isVisible() and self.chance.random() < 0.5:
            page.pruning.prune.click()

    def extend(self):
        """Chance alone would seldom train an extension and put it into the model."""
        self.app.window.show_page("train")
        page = self.app.window.page("train")
        if page.progress.extension.isVisible():
            page.progress.extension.button.click()
            return
        page.take_files([SAMPLES / "hindi.txt"])
        page.options.model.choose("extend")
        page.options.new_merges.setValue(20)
        page.start_button.click()

    def drop(self):
        self.app.drop(self.chance.choice(self.files), wait=False)

    def switch_tokenizer(self):
        self.app.session.open_tokenizer(
            self.chance.choice(["starter", "byte", "word", *map(str, self.files[:4] + self.files[-2:] * 2)])
        )

    def edit(self):
        token = self.chance.choice([0, 1, 2, "the", "<|im_end|>", "<new>"])
        edit = self.chance.choice(
            [
                edits.SetRole(self.chance.choice(["bos", "eos", "pad"]), self.chance.choice([token, None])),
                edits.AddStop(token),
                edits.RemoveStop(token),
                edits.SetAutomatic("bos", self.chance.random() < 0.5),
                edits.SetTemplate(self.chance.choice(TEXTS[:9])),
                edits.Rename(token, "<new>"),
                edits.SetFlags(token, {"lstrip": True}),
                edits.RemoveToken(token),
                AddToken("<new>"),
            ]
        )
        self.app.session.editing.apply([edit])

    def undo_or_redo(self):
        self.chance.choice([self.app.session.editing.undo, self.app.session.editing.redo])()

    def fix(self):
        self.app.window.show_page("problems")
        self.rest()
        page = self.app.window.page("problems")
        self.chance.choice([page.fix_all, *page.fixes.buttons.values()]).click()

    def sources(self):
        folders = {path.parent for path in self.files[:4] + self.files[-1:]} | set(self.files[-5:-1])
        return {folder: contents(folder) for folder in folders if folder.is_dir()}

    def save(self):
        """Only this may change a source, and it must leave no edit unsaved."""
        self.rest()
        assert self.sources() == self.as_saved
        self.app.window.saver.save()
        self.settle()
        if (dialog := self.app.save_dialog) and dialog.save.isEnabled():
            dialog.save.click()
            self.settle()
            assert self.app.save_dialog or not self.app.session.editing.is_modified
        before = self.as_saved
        self.as_saved = self.sources()
        if self.as_saved != before and self.chance.random() < 0.5:
            self.restore()
            assert self.as_saved == before, f"{self.app.session.tokenizer_name}: {self.app.message}"

    def restore(self):
        self.rest()
        self.means_to_restore = True
        self.app.window.saver.restore()
        self.settle()
        self.means_to_restore = False
        self.as_saved = self.sources()

    def settle(self):
        """A paused training run would keep the window busy for ever."""
        if (train := self.app.window._pages.get("train")) and train.run.paused:
            train.run.toggle_pause()
        self.app.settle()

    def rest(self):
        self.settle()
        self.close_dialogs()
        self.launch_if_closed()

    def close_dialogs(self):
        for dialog in self.app.window.findChildren(QDialog):
            dialog.reject()
        if popup := QApplication.activePopupWidget():
            popup.close()

    def clear(self):
        self.app.document.set_text(self.chance.choice(TEXTS[:4]) * self.chance.randrange(3))

    def close(self):
        self.app.window.close()

    def launch_if_closed(self):
        """A window that was asked to close with unsaved edits does so later, once they are saved."""
        if not self.app.window.isVisible():
            self.closed_sessions.add(self.app.session)
            self.app.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.app = self.launch()

    def start_afresh(self):
        """Return the megabytes and the Python objects that are left with a new window. The old ones must be gone."""
        self.look()
        self.app.window.shut_down()
        self.launch_if_closed()
        megabytes, _ = footprint(self.app)
        assert not self.closed_sessions
        return megabytes, sys.getallocatedblocks()

    def look(self):
        """Once the window is at rest, what it shows must belong to the text and the tokenizer of now."""
        self.rest()
        assert self.sources() == self.as_saved
        # A cancelled job may take a moment to let go of its file.
        self.app.bot.waitUntil(lambda: not open_files_in(self.files[0].parent.parent))
        assert self.app.session.editing.is_modified == ("not saved" in self.app.window.windowTitle())
        document, page = self.app.document, self.app.window.page(self.app.session.settings.page)
        if not document.problem:
            assert document.settled, f"Still encoding: {document.jobs.busy}"
            assert document.bare == document.pipeline.encode(
                document.text, parse_special=document.parse_special
            )
            assert self.app.window.status.tokens.text().startswith(f"{len(document.encoding):,} token")
        if page.name == "compare" and (comparison := page.text.comparison):
            assert (comparison.text, comparison._checkpoints[0].pipeline) == (
                document.text,
                self.app.session.opened.pipeline,
            )
        if page.name == "embeddings" and (loaded := self.app.session.weights.embeddings):
            assert loaded.vocabulary is self.app.session.opened.pipeline.vocabulary
        if page.name == "data" and page.run.summary:
            assert page.run.data.checkpoint is self.app.session.checkpoint
            assert page.run.summary.limit == (page.lengths.limit.value() or None)
            assert page.row.number - 1 == (-1 if page.table.current_key is None else page.table.current_key)
        if page.name == "corpus" and page.audit:
            assert page.audit.checkpoint.pipeline is self.app.session.opened.pipeline
            assert (page.audit.corpus, page.audit.counts is self.app.session.corpus_counts) == (
                page.sources.corpus(),
                True,
            )
        if page.name == "batch" and page.result and not page.sources.paths:
            assert page.result.documents.corpus.texts == (document.text,)

    def act(self):
        often = (
            self.type,
            self.fill_in,
            self.press_keys,
            self.click_somewhere,
            self.press_button,
            self.choose,
            self.use_menu,
        )
        weights = dict.fromkeys(often, 30) | {
            self.turn_page: 15,
            self.drop: 15,
            self.slide: 5,
            self.switch_tokenizer: 5,
        }
        weights |= {self.clear: 8, self.look: 10, self.close: 1}
        weights |= {self.find_anything: 10, self.act_on_the_focus: 12, self.read_help: 2, self.change_size: 3}
        weights[self.explore_weights] = 6
        weights[self.explore_corpus] = 6
        weights[self.explore_data] = 8
        weights[self.extend] = 1
        weights |= {self.edit: 15, self.undo_or_redo: 6, self.fix: 4, self.save: 3}
        self.chance.choices(list(weights), list(weights.values()))[0]()
        self.app.bot.wait(self.chance.choice([0, 0, 5, 30]))
        if chooser := self.pick(TokenChooser):
            chooser.accept()
        self.close_dialogs()
        self.app.window.command_palette.dismiss()  # Left open, it could take an Enter that starts a download.
        self.launch_if_closed()


def footprint(app):
    """Return the process's megabytes and the number of the window's widgets."""
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    return psutil.Process().memory_info().rss // 10**6, len(app.window.findChildren(QWidget))


@pytest.mark.usefixtures("hub")  # The Embeddings page has a button that opens GPT-2.
def test_a_monkey_breaks_nothing(launch, files, tmp_path, monkeypatch):
    def fresh_folder(*_):
        """Otherwise the tokenizers that are saved come back as a corpus, which can take minutes to chunk."""
        folder = Path(tempfile.mkdtemp(dir=tmp_path), name := monkey.chance.choice(["pair", "saved"]))
        return shutil.copytree(tmp_path / name, folder) if name == "pair" else folder

    monkey = Monkey(launch, files)
    monkeypatch.setattr(dialogs, "ask", monkey.answer)
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: monkey.chance.choice([None, *files]))
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: monkey.chance.sample(files, 2))
    monkeypatch.setattr(dialogs, "choose_folder", fresh_folder)
    monkeypatch.setattr(dialogs, "choose_target", lambda _parent, _title, name: tmp_path / "out" / name)
    for number in range(1, ACTIONS + 1):
        monkey.act()
        if number % 1000 == 0:
            print(number, "actions: {} MB, {:,} objects".format(*monkey.start_afresh()))
    monkey.start_afresh()


def test_memory_is_flat_over_a_hundred_tokenizer_switches(app, files):
    for page in PAGES:
        app.window.show_page(page)
    pipelines, sizes = [], []
    for number in range(100):
        app.window.show_page(PAGES[number % len(PAGES)])
        app.session.open_tokenizer(["starter", *map(str, files[1:4])][number % 4])
        app.settle()
        pipelines.append(weakref.ref(app.session.opened.pipeline))
        if number in (39, 99):
            sizes.append(footprint(app))
    assert sum(pipeline() is not None for pipeline in pipelines) <= len(PAGES)  # Each page may hold its last.
    assert sizes[1][0] - sizes[0][0] < 40
    assert sizes[1][1] - sizes[0][1] < 20
