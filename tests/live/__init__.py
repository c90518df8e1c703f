"""Tests against real Ollama and real llama.cpp. Run them with `make test-live`."""
