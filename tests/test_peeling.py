"""The simulator, the table that it wrote, and the study."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import dia_array

from benchmarks.peeling import contact, loading
from benchmarks.peeling.material import CORNERS, LAMBDA, MU, Elements
from benchmarks.peeling.strip import Strip
from sklearn_brnn.datasets import load_peeling


def test_tangent_equals_finite_differences():
    strip, rng = Strip(12, 2), np.random.default_rng(0)
    positions = strip.at_rest.positions + rng.uniform(0, 0.07, strip.at_rest.positions.shape)
    # Some nodes stick, some slide, and some are too far off for friction.
    anchors = positions[strip.pad, 0] + np.tile([1e-5, 0.3], 5)
    band = strip.assemble(positions, anchors)[1]
    tangent = dia_array((band, strip.bandwidth - np.arange(len(band))), (positions.size,) * 2)
    steps = 1e-7 * np.eye(positions.size).reshape(-1, *positions.shape)
    central = [
        (
            strip.assemble(positions + h, anchors)[0] - strip.assemble(positions - h, anchors)[0]
        ).ravel()
        for h in steps
    ]
    assert_allclose(tangent.toarray(), np.transpose(central) / 2e-7, atol=1e-4)


def test_uniaxial_stretch_gives_the_closed_form_stress():
    stretch = 1.3
    forces = Elements(2, 2).respond(CORNERS[None] * [stretch, 1])[0].reshape(4, 2)
    stress = MU * (stretch - 1 / stretch) + LAMBDA * np.log(stretch) / stretch
    assert_allclose(forces, CORNERS * [stress, LAMBDA * np.log(stretch)])


def test_adhesion_vanishes_at_rest_and_peaks_at_the_friction_cutoff():
    traction, slope = contact.normal_traction(np.array([contact.REST_GAP, contact.FRICTION_CUTOFF]))
    assert_allclose([traction[0], slope[1]], 0, atol=1e-12)
    assert traction[1] < 0


def test_a_newton_failure_is_an_error_not_a_detachment(monkeypatch):
    monkeypatch.setattr(Strip, "equilibrate", lambda *arguments: None)
    with pytest.raises(loading.NoConvergence):
        loading.peel(Strip(12, 2), 45)


def test_a_rippled_peak_is_located():
    u = np.arange(0, 60, 0.05)
    force = 100 - 0.01 * (u - 41.5) ** 2 + 0.02 * np.sin(15 * u)
    assert loading.smoothed_peak(u, force) == pytest.approx(41.5, abs=0.05)


def test_the_table_matches_the_papers_legible_figures():
    table = load_peeling(as_frame=True).frame
    assert_array_equal(table["angle"], np.arange(10, 95, 5))
    assert_allclose(table["u_det"][:6], [393, 263, 199, 161, 136, 119], rtol=0.02)
    assert_allclose(table["u_max"][0], 41.5, atol=2)
    assert_allclose(table["alpha_det"], 25.55, atol=0.5)
    assert (np.diff(table["u_max"], 2) > 0).all()


def test_load_peeling():
    peeling, (X, Y) = load_peeling(), load_peeling(return_X_y=True, as_frame=True)
    assert list(X) == peeling.feature_names == ["angle"]
    assert list(Y) == peeling.target_names == ["u_max", "fn_max", "ft_max", "u_det", "alpha_det"]
    assert_array_equal(Y, peeling.target)
    assert peeling.data[peeling.test_indices, 0].tolist() == [50, 55, 85, 90]
    assert sorted([*peeling.train_indices, *peeling.test_indices]) == list(range(17))
    assert "our simulation" in peeling.DESCR
