"""Peel at 17 angles and write the table and the force curve, or study the mesh at one angle."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .loading import peel, summarize
from .strip import Strip

ROOT = Path(__file__).parents[2]
MESH = (480, 4)
MESHES = [(240, 4), MESH, (480, 8), (960, 4)]
SHOWN_ANGLE = 45


def simulate(mesh: tuple[int, int], angle: int) -> np.ndarray:
    with threadpool_limits(1):
        return peel(Strip(*mesh), angle)


def plot_forces(curve: np.ndarray, path: Path) -> None:
    # Both forces drop to zero at detachment.
    displacement, tangential, normal = np.vstack([curve, [curve[-1, 0], 0, 0]]).T
    figure, left = plt.subplots(figsize=(6, 3.6), layout="constrained")
    right = left.twinx()
    for axes, force, name, color in [
        (left, normal, "Normal", "C0"),
        (right, tangential, "Tangential", "C1"),
    ]:
        axes.plot(displacement, force, color=color)
        axes.set_ylabel(f"{name} force (nN)", color=color)
        axes.set_ylim(0, force.max() * (1.05 if axes is left else 1.25))
    left.set(xlabel="Applied displacement (nm)", title=f"Peeling at {SHOWN_ANGLE} degrees")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mesh-study", action="store_true")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    angles = list(range(10, 95, 5))
    runs = [(MESH, angle) for angle in angles]
    if options.mesh_study:
        runs = [(mesh, SHOWN_ANGLE) for mesh in MESHES]
    pending = Parallel(options.jobs, return_as="generator")(delayed(simulate)(*run) for run in runs)
    curves = list(tqdm(pending, total=len(runs)))
    table = pd.DataFrame(map(summarize, curves)).round(3)
    if options.mesh_study:
        table.insert(0, "mesh", [f"{columns} x {rows}" for columns, rows in MESHES])
        table.to_csv(ROOT / "benchmarks/results/peeling_mesh.csv", index=False)
    else:
        table.insert(0, "angle", angles)
        table.to_csv(ROOT / "sklearn_brnn/datasets/peeling.csv", index=False)
        plot_forces(curves[angles.index(SHOWN_ANGLE)], ROOT / "docs/images/peeling_forces.png")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
