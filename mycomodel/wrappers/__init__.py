"""Opt-in policy above a model. Each wrapper takes any `GenerativeModel`."""
