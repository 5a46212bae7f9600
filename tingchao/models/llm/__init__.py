"""Calls to a language model: one client, and the prompts that use it."""
