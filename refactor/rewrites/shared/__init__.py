"""What several kinds of rule have in common."""
