"""Load stepping up to detachment, and the quantities read off the force curve."""

import numpy as np

from .contact import FRICTION_CUTOFF
from .strip import State, Strip

FINE_STEP = 0.05  # Until the normal force is past its peak.
COARSE_STEP = 0.25
SMALLEST_STEP = 0.01
LOOSE_GRIP = 2.0


class NoConvergence(RuntimeError):
    """The solver found neither an equilibrium nor a detachment."""


def is_detached(strip: Strip, state: State) -> bool:
    """Whether the pad has let go. Its corner node may still cling: that vanishes with the mesh."""
    return strip.pad_areas @ (state.positions[strip.pad, 1] < FRICTION_CUTOFF) < LOOSE_GRIP


def peel(strip: Strip, angle: float) -> np.ndarray:
    """Rows of (displacement, tangential force, normal force), up to the last equilibrium."""
    direction = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    state, displacement, step, peak = strip.at_rest, 0.0, SMALLEST_STEP, 0.0
    velocity = np.zeros_like(state.positions)
    velocity[strip.n_free :] = direction
    curve = [(0.0, 0.0, 0.0)]
    while True:
        guess = state.positions + step * velocity
        new = strip.equilibrate(guess, state.anchors)
        if new is not None and not is_detached(strip, new):
            velocity = (new.positions - state.positions) / step
        elif step > SMALLEST_STEP:
            step /= 2
            continue
        else:
            new = relax(strip, guess, state.anchors)
            if is_detached(strip, new):
                return np.array(curve)
        state, displacement, peak = new, displacement + step, max(peak, new.pull[1])
        curve.append((displacement, *state.pull))
        step = min(1.5 * step, FINE_STEP if state.pull[1] > 0.97 * peak else COARSE_STEP)


def relax(strip: Strip, positions: np.ndarray, anchors: np.ndarray) -> State:
    """Let the strip creep where Newton's method failed, until it rests or is seen to let go."""
    drag = 1e-2
    for _ in range(2000):
        state = strip.equilibrate(positions, anchors, drag)
        if state is None:
            drag *= 4
            if drag > 1e6:
                break
            continue
        if is_detached(strip, state):
            return state
        positions, anchors, _ = state
        drag /= 2
        if drag < 1e-9 and (at_rest := strip.equilibrate(positions, anchors)):
            return at_rest
    raise NoConvergence("The strip neither came to rest nor left the substrate.")


def smoothed_peak(displacement: np.ndarray, force: np.ndarray, width: float = 0.25) -> float:
    """Where the force peaks once a Gaussian of this width has removed the mesh's ripple."""
    spacing = 0.005
    grid = np.arange(0, displacement[-1], spacing)
    bell = np.exp(-0.5 * (np.arange(-4 * width, 4 * width + spacing / 2, spacing) / width) ** 2)
    return float(grid[np.convolve(np.interp(grid, displacement, force), bell, "same").argmax()])


def summarize(curve: np.ndarray) -> dict[str, float]:
    """One row of the table."""
    displacement, tangential, normal = curve.T
    return {
        "u_max": smoothed_peak(displacement, normal),
        "fn_max": normal.max(),
        "ft_max": tangential.max(),
        "u_det": displacement[-1],
        "alpha_det": np.degrees(np.arctan2(normal[-1], tangential[-1])),
    }
