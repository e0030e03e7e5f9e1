"""The process that stands beside a command under Landlock, and decides the system calls that Landlock cannot.

It imports only the standard library. What it has checked in a caller's memory it does itself, since another thread
of the caller could change that memory.
"""
