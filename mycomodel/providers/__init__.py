"""Facts about providers and their models. There is no translation here."""
