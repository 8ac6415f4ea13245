"""Times pdrefactor beside its peers. docs/performance.md has the method."""
