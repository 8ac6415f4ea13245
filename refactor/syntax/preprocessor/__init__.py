"""Tokens, directives, macro expansion and conditions: C++ before it is parsed."""
