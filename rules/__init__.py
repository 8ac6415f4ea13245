"""The built-in rule packs and their code templates, installed as `pdrefactor_rules`."""
