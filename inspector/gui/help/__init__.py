"""The manual and the glossary, shown offline."""
