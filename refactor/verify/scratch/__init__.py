"""Copies of the user's folders, in one state of a plan."""
