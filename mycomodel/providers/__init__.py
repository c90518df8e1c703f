"""Facts about providers and their models. There is no translation and no I/O here."""
