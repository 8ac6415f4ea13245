"""Puts text in the place of code, for call shapes, retirements and patterns.

A rule says what matched, what its placeholders hold, and the text. `writer.py` reads the result
back, adds the parentheses and braces that it needs, or says why the match is left.

A dummy name stands for a placeholder's text. A sketch is an expression with `a` for each operand.
"""
