"""Whether it copies the name of another asset."""

from tick.domain.check import CheckKind

IMPERSONATION = CheckKind(
    "impersonation",
    "impersonation",
    "Whether it copies the name of another asset.",
    topic=r"impersonat\w+|copycat|counterfeit|fake|genuine|authentic|official|the real|look-?alike",
)
