"""Kafka: the source and its Faust consumer, the producer, and the encoding workers."""
