"""The outbox, and the channels that it is delivered to."""
