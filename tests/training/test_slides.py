"""The lesson's slides, and the page that they are exported as."""

from html.parser import HTMLParser
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.cli import main
from inspector.training.lesson import FIRST_EXAMPLE
from inspector.training.slides import make_deck


def drawn(word):
    """Write a word with its marked groups in brackets, and a star on each new token."""
    groups = []
    for group in word.groups:
        tokens = " ".join(token.label + ("*" if token.new else "") for token in group.tokens)
        groups.append(f"[{tokens}]" if group.marked else tokens)
    return " ".join(groups)


class Page(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.attributes = set()
        self.texts = []
        self.feed(page.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_only_the_new_token_is_coloured_and_the_next_pair_is_marked():
    slides = make_deck(FIRST_EXAMPLE.corpus, "char-bpe", unseen="lowest").slides
    assert sorted(map(drawn, slides[1].corpus)) == ["l o w", "l o w e r", "n e w [es* t]", "w i d [es* t]"]
    assert [drawn(slide.unseen[0]) for slide in slides[:5]] == [
        "l o w e s t",
        "l o w es* t",
        "l o w est*",
        "lo* w est",
        "low* est",
    ]
    assert drawn(make_deck("aaa", "char-bpe").slides[0].corpus[0]) == "[a a] a"


def test_unigram_marks_what_it_is_about_to_prune():
    first, second, *_ = make_deck(FIRST_EXAMPLE.corpus, "unigram").slides
    marked = {word.labels[0] for word in first.vocabulary if word.groups[0].marked}
    assert marked == {word.labels[0] for word in first.vocabulary} - {w.labels[0] for w in second.vocabulary}
    assert marked


@given(
    st.lists(st.text("ab#", min_size=1, max_size=6), min_size=1, max_size=4),
    st.sampled_from(
        [("char-bpe", "none"), ("char-bpe", "separate"), ("char-bpe", "attached"), ("wordpiece", "none")]
    ),
)
def test_the_marked_pairs_are_the_next_slides_new_tokens(words, choice):
    model, mark = choice
    slides = make_deck(" ".join(words), model, end_of_word=mark, unseen=words[0]).slides
    for slide, following in pairwise(slides):
        for before, after in zip(slide.corpus, following.corpus, strict=True):
            new = [token.new for group in after.groups for token in group.tokens]
            assert [group.marked for group in before.groups] == new
        if model == "char-bpe":  # The encoder and the trainer agree on a word of the corpus.
            assert slide.unseen[0].labels in [word.labels for word in slide.corpus]


@pytest.mark.parametrize("model", ["char-bpe", "wordpiece", "unigram"])
def test_the_page_has_every_step_and_a_users_text_stays_text(model):
    deck = make_deck("</script><img/src=x>×2 {{7*7}} &amp;", model, unseen="<script>")
    page = Page(deck.html())
    assert page.tags.count("section") == len(deck.slides)
    assert page.tags.count("script") == 1
    assert "img" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert {label for word in deck.slides[-1].corpus for label in word.labels} <= set(page.texts)


def test_the_page_keeps_a_right_to_left_pair_in_order():
    assert "Next: \u200eا\u200e + \u200eب\u200e" in Page(make_deck("اب", "char-bpe").html()).texts


def test_the_command_writes_the_page(tmp_path, capsys):
    words = tmp_path / "words.txt"
    words.write_bytes("hug 10\r\npug 5\r\n".encode("utf-16"))
    output = tmp_path / "lesson.html"
    command = ["lesson", str(words), "--model", "wordpiece", "--word", "hup", "-o"]
    assert main([*command, str(output)]) == 0
    assert output.read_bytes() == make_deck("hug×10 pug×5", "wordpiece", unseen="hup").html()
    for refused, message in (
        ([*command, str(output)], "--force"),
        ([*command, str(words), "--force"], "also an input"),
        ([*command, str(output), "--end-of-word", "attached"], "Only char-bpe"),
    ):
        assert main(refused) == 2
        assert message in capsys.readouterr().err
