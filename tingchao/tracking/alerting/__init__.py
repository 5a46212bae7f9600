"""Decides what to alert on, how severe it is, and which alerts become messages."""
