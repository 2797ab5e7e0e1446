"""The ways to mend each finding. `table.fixes_for` gives them, and `applying` carries them out."""
