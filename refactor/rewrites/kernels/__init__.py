"""The four kinds of rule that mend kernels and their loading.

A symbol is a demangled name in a log, and a mark is an export macro. A backend is a device that a
registration lists a kernel's types for, and its class is the context. A selector is a template that
calls a cast functor only for its specialized types. A fallback is a DLL's name as a list, which a
loader such as `LoadLibrary` tries in turn.
"""
