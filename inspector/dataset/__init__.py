"""Fine-tuning data sets: what a model will be trained on, row by row, and what is wrong with it.

A row goes from `source` (files to records) through `shapes` (a record to its sides) and `samples` (a side to its
tokens and mask) to `examining`, whose results `report` gathers. `checking` and `exporting` are the use cases.
"""
