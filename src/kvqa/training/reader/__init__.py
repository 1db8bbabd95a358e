"""Training the question reader of `querying` on labelled wordings."""
