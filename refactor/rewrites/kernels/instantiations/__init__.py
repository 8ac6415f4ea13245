"""Adds the explicit instantiations that a log, a registration or a new type asks for."""
