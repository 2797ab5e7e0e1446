"""Why a text splits as it does, and how else it could have.

`explanation` covers what happens before the model. What happens inside it is covered by that model's
explainer: `bpe`, `wordpiece`, `unigram`, or `plain` for any other. `dispatch` chooses among them.
"""
