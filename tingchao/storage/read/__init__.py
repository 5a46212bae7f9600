"""Every query that shows stored data to a user, in a file for each subject. Only committed rows are seen.

`queries.Reader` gives whole tables. The other files hold functions that take a Store. The dashboard's are bounded by a
period or a topic, so that a page costs the same however long the history is.
"""
