"""Which attributes matter: scores for each one, and searches for the best subset."""

from cbr.learn.ranking.fssmc import fssmc
from cbr.learn.ranking.infogain import info_gain
from cbr.learn.ranking.relief import relieff
from cbr.learn.ranking.search import (
    SEARCHES,
    Selection,
    Step,
    backward_search,
    branch_and_bound,
    forward_search,
)
from cbr.similarity.cuts import mdl_cuts

__all__ = [
    "SEARCHES",
    "Selection",
    "Step",
    "backward_search",
    "branch_and_bound",
    "forward_search",
    "fssmc",
    "info_gain",
    "mdl_cuts",
    "relieff",
]
