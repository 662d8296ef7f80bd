"""Scripts that fit the models which ship."""
