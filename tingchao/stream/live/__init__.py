"""The live runner: takes posts from requests and from Kafka, and commits them in micro-batches."""
