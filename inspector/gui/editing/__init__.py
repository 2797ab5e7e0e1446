"""The controls and dialogs by which a checkpoint is edited, fixed and saved. `session.editing` does the edits."""
