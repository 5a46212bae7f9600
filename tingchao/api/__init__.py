"""The Python API, whose names `tingchao` gives.

The embedded database allows one directory in a process, and tracking tunes the whole process. So the user's process
only turns rows into JSON and Parquet into DataFrames, and a child process does the rest with the commands' own code.
"""
