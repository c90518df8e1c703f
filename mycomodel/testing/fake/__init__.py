"""The inside of `FakeProvider`: what each server refuses, and how it writes a reply.

Nothing here imports the library's encoders, decoders or wire structs. The fake is a second
opinion on them, and would be worthless if it shared their mistakes.
"""
