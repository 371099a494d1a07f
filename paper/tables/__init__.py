"""The tables that pages may name. Each function gives the headings, then the rows."""

from collections.abc import Callable

from . import sizes, speeds, store, study
from .common import Table

FUNCTIONS: list[Callable[[], Table]] = [
    sizes.frequencies,
    sizes.gains,
    sizes.peers_at_bound,
    sizes.peers_at_snr,
    sizes.planes,
    sizes.rate_differences,
    sizes.scales,
    speeds.copies,
    speeds.cpu,
    speeds.gpu,
    speeds.large,
    speeds.limit,
    speeds.options,
    speeds.peer_speeds,
    speeds.solver_calls,
    store.budgets,
    store.layers,
    study.claims,
    study.imaging,
    study.runs,
    study.seams,
    study.surveys,
    study.validation,
]
TABLES = {function.__name__: function for function in FUNCTIONS}
