"""How much of the supply the largest owners hold."""

from tick.domain.check import CheckKind

CONCENTRATION = CheckKind(
    "concentration",
    "holder concentration",
    "How much of the supply the largest owners hold.",
    topic=r"concentrat\w+|whales?|distribut\w+"
    r"|(top|largest|biggest)[- ](10 |ten )?(holder|owner|wallet)s?|widely held"
    r"|holders (are|own|hold)|spread (out|across|among)",
)
