"""What needs git's history: `learn`, `rebase` and `merge`.

To restate a commit of the user's branch is to apply the rules to it. Upstream is the branch that
already has their change.
"""
