"""From a server's error to a `GenerateError`."""
