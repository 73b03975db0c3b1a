"""Which form of the curvature suits the data, and the size past which none does."""

from .coupled import CoupledSamples, CoupledWeights
from .curvature import Curvature, Precisions
from .data import Point, prefers_sample_space
from .layers import Network
from .sample_space import SampleSpace
from .signs import SignedCoupled, SignedSharedGram, SignedWeights
from .weight_space import SharedGram, WeightSpace

MAX_ORDER = 6000
MAX_WEIGHTS = 5_000_000


def curvature_at(point: Point, precisions: Precisions) -> Curvature:
    coupled, signed = precisions.variances is not None, point.data.signs is not None
    if prefers_sample_space(point.network, point.data):
        return (CoupledSamples if coupled else SampleSpace)(point, precisions)
    if coupled:
        return (SignedCoupled if signed else CoupledWeights)(point, precisions)
    if point.network.n_outputs > len(point.data.weights) and len(point.layers) == 2:
        return (SignedSharedGram if signed else SharedGram)(point, precisions)
    return (SignedWeights if signed else WeightSpace)(point, precisions)


def matrix_order(network: Network, n_rows: int) -> int:
    """The side of the matrix that each iteration factorizes."""
    return min(network.n_weights, n_rows * network.n_outputs)


def within_limit(network: Network, n_rows: int) -> bool:
    return matrix_order(network, n_rows) <= MAX_ORDER and network.n_weights <= MAX_WEIGHTS


def bytes_per_restart(network: Network, n_rows: int) -> int:
    """A rough count: eight such matrices and twenty copies of the weights."""
    return 8 * (8 * matrix_order(network, n_rows) ** 2 + 20 * network.n_weights)
