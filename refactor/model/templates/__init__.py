"""The catalogue of templates: their definitions, instantiations and specializations."""
