"""Kafka: the Faust consumer, the producer, and the encoding workers."""
