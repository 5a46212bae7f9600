"""Tingchao (听潮) tracks topics in a stream of Weibo posts."""
