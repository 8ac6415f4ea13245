"""The structure of C++ code: declarations, calls and the context of a use."""
