import tracemalloc

import pytest

import inspector


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("[1, 2]|reverse|sum", "3"), ("[1, 2]|reverse|sum(start=1)", "4"), ("[1, 2]|reverse|join('-')", "2-1")],
)
def test_an_iterator_can_be_summed_and_joined(expression, expected):
    assert inspector.render_chat("{{ " + expression + " }}", []).text == expected


def test_a_huge_join_of_an_iterator_is_refused_before_it_is_built():
    inspector.render_chat("", [])  # The imports are not part of what is measured.
    tracemalloc.start()
    try:
        with pytest.raises(inspector.InspectorError, match="limit"):
            inspector.render_chat("{{ range(9999)|reverse|join('x' * 9999) }}", [])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000  # The text would take 100 MB.
