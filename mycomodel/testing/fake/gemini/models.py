"""What a Gemini model's id says about it."""

from typing import NamedTuple

from mycomodel.testing.fake.families import Version, version


class Gemini(NamedTuple):
    """A model. One that has no version in its name is held to no version's limits."""

    name: str
    version: Version | None

    def before(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version < (major, minor)

    def since(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version >= (major, minor)

    @property
    def levels(self) -> set[str]:
        """The thinking levels that it takes."""
        levels = {"LOW", "MEDIUM", "HIGH"}
        if self.version is None or "helium" in self.name:
            return levels | {"MINIMAL", "XHIGH"}
        if "hydrogen" in self.name or "neon" in self.name:
            return levels | {"XHIGH"}
        return levels | {"MINIMAL"} if "flash" in self.name and self.before(3, 7) else levels


def gemini(model: str) -> Gemini:
    found = (4, 0) if "gemini-helium" in model else version(model, "gemini-")
    return Gemini(model, found if found > (0, 0) else None)
