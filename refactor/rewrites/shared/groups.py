"""Keeps track of the changes that only work together."""


class Groups:
    """A union-find over names. The changes of one group are accepted or refused together."""

    def __init__(self) -> None:
        """Start a union-find over names, in which each name is still a group of its own."""
        self._parent: dict[str, str] = {}

    def leader(self, name: str) -> str:
        """Give the one name that stands for all the names in this one's group."""
        while (parent := self._parent.get(name, name)) != name:
            name = parent
        return name

    def join(self, first: str, second: str) -> None:
        """Merge the groups of two names. The alphabetically first leader leads them."""
        low, high = sorted((self.leader(first), self.leader(second)))
        self._parent[high] = low
