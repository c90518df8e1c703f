"""Credentials. Each turns a request into the headers that authenticate it."""
