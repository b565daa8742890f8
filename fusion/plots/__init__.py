"""Answers in, matplotlib figures out. None uses pyplot, which is not safe in a server's threads."""
