from ollama_store import GO, JINJA, add_model, gguf_bytes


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
