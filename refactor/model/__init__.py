"""The project as rules see it: parsed files, includes, the macro index and types.

A file template is what the build makes a header from, like `config.h.in`. A stem is the fixed start
of a name that a paste builds. A namesake is something else that has a macro's name. A needle is a
string that a file must hold to concern a search, and a trigger one that it must hold to concern a
rule. A type's meaning has its aliases resolved, as seen from a place.
"""
