from PySide6.QtCore import Qt

import inspector

from ollama_store import GO, JINJA, KNOWN, add_model, gguf_bytes


def test_the_go_template_is_shown_beside_the_jinja_one(launch, tmp_path):
    add_model(model=gguf_bytes(tmp_path), template=GO, params={"stop": ["<|shut|>"]})
    app = launch(tokenizer="ollama:tiny", page="chat")
    page = app.window.page("chat")
    view = page.templates.ollama
    assert view.notice.isVisible()
    assert "preview is of the model's Jinja template" in view.notice.message.text()
    view.link.click()
    app.bot.keyClicks(view.template, "typed")
    assert view.template.isVisible()
    assert (view.template.text, page.templates.edit.text) == (GO, JINJA)
    assert '"<|shut|>"' in view.facts.text()

    app.session.open_tokenizer("starter")
    app.settle()
    assert not (view.isVisible())
    assert not (view.notice.isVisible())


def test_with_no_jinja_template_the_stand_in_is_named_and_a_stop_says_why(launch, tmp_path):
    add_model(model=gguf_bytes(tmp_path, template=""), template=GO)
    page = launch(tokenizer="ollama:tiny", page="chat").window.page("chat")
    notice = page.templates.ollama.notice.message.text()
    assert "has no Jinja template. The preview is of built-in ChatML" in notice
    start = page.preview.prompt.text.index("<|im_end|>")
    page.preview.document.select_range(start, start + len("<|im_end|>"))
    assert "stops generation: llama.cpp knows it by name" in page.preview.detail.text()
    rows = page.templates.tokens.rows
    role = rows.index(list(rows.keys).index(KNOWN), 2)
    assert "llama.cpp knows it by name" in role.data(Qt.ItemDataRole.ToolTipRole)


def test_a_safetensors_model_is_opened_and_checked(launch, tmp_path):
    inspector.load("starter").save(tmp_path)
    files = {path.name: path.read_bytes() for path in tmp_path.glob("*.json")}
    app = launch(tokenizer=str(add_model(tensor=b"weights", files=files)), page="problems")
    assert app.session.checkpoint.name == "tiny:latest"
    assert not app.window.message.isVisible()
    assert [each.code for each in inspector.check("ollama:tiny") if each.severity != "note"] == []
