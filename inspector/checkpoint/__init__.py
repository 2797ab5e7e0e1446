"""What a user owns: a tokenizer together with its configs, its templates and the model that they belong to."""
