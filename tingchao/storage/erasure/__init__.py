"""Erases words and names from storage. Ids, times, counts and topics stay, so totals hold.

A server may log any statement, so none that is sent from here holds a name, a name's hash or a post's words.
"""
