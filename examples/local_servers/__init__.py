"""Real model servers on this machine, for `make demo` and `make test-live`.

`ollama.serve()` and `llamacpp.serve()` install what they lack, then give a base URL on loopback
under which their `PROTOCOLS` are served. Everything is kept in `.cache/` in the checkout, or in
the folder that `MYCO_CACHE` names. They need a POSIX system.
"""
