"""The two ways to tell a user that something was not done."""

from dataclasses import dataclass


class FusionError(Exception):
    """A refusal. The message is for the user: it names the cause and any remedy."""


@dataclass(frozen=True)
class Problem:
    """One file, record, photo or value that was skipped while the rest went on."""

    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"
