"""Why a text splits as it does, and how else it could have."""
