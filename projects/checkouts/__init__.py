"""One checkout: where its files are, a look at them, their history, and the masking of their secrets."""
