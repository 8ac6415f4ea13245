"""`--test`: builds the whole project in scratch, and runs its own tests."""
