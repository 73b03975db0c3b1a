"""A model as a program, and what every export says about it."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from .._data.cells import DATE, DURATION, NUMBER
from .._data.reading import input_names
from .._lookup import find_fitted
from .._model import FittedModel
from .._program.graph import Node, needed_for
from .._program.symbols import Symbols
from .._regressor import BayesianRegularizedMLPRegressor
from .._summary import printable
from ._pipeline import check_step, transformed, untransformed

UNITS = {DATE: " in days since 1970-01-01", DURATION: " in days"}


class TooLargeError(ValueError):
    pass


class Input(NamedTuple):
    """`span` is the training range, if it is known."""

    name: str
    kind: str = NUMBER
    levels: tuple = ()
    span: tuple[float, float] | None = None

    @property
    def given_levels(self) -> list:
        """Without the blank, which is always the last."""
        return [level for level in self.levels if level is not None]

    def __str__(self) -> str:
        text = quoted(self.name)
        if self.levels:
            names = ["blank" if level is None else quoted(str(level)) for level in self.levels]
            return f"{text}, a category: " + ", ".join(f"{i} = {n}" for i, n in enumerate(names))
        if self.span:
            text += "{}, trained from {:.12g} to {:.12g}".format(
                UNITS.get(self.kind, ""), *self.span
            )
        return text


def quoted(name: str) -> str:
    return f'"{printable(name)}"'


@dataclass(frozen=True)
class Description:
    """A model, behind the `steps` of its pipeline, whose first one takes these `names`.

    Only `with_holes` does it average over a blank or an unseen level.
    """

    model: FittedModel
    steps: list
    names: list[str]
    with_std: bool
    with_holes: bool

    @cached_property
    def has_components(self) -> bool:
        return any(isinstance(step, PCA) for step in self.steps)

    @cached_property
    def own_inputs(self) -> Any:
        """What the regressor reads."""
        return self.transformed(Symbols.input(len(self.names)))

    @cached_property
    def results(self) -> list[Node]:
        """The predictions, and perhaps their standard deviations."""
        write = self.model.predictive.write
        results = write(self.own_inputs, with_holes=self.with_holes, with_std=self.with_std)
        return [each.node() for each in results]

    @cached_property
    def nodes(self) -> list[Node]:
        return needed_for(self.results)

    def transformed(self, table: Any) -> Any:
        return reduce(transformed, self.steps, table)

    def untransformed(self, table: np.ndarray) -> np.ndarray:
        return reduce(untransformed, self.steps[::-1], table)

    @cached_property
    def ranged(self) -> list[Input]:
        """The regressor's inputs. They are the user's, unless a PCA mixes those."""
        columns, ranges = self.model.predictive.columns, self.model.diagnostics.input_range
        if self.has_components:
            names = [f"component {i + 1}" for i in range(ranges.shape[1])]
        else:
            names, ranges = self.names, self.untransformed(ranges)
        spans = [None if np.isnan(low) else (low, high) for low, high in ranges.T.tolist()]
        return list(map(Input, names, columns.kinds, columns.levels, spans))

    @cached_property
    def inputs(self) -> list[Input]:
        return list(map(Input, self.names)) if self.has_components else self.ranged

    @property
    def disclosure(self) -> str:
        if self.with_std or self.model.kernel_shares.any():
            return "It holds the training inputs: share it as you would the data."
        if self.with_holes:
            return "It holds no training rows, but some values of each input, to fill blanks."
        return "It holds no training rows, only each input's range."

    def header(self, input_label: str, output_label: str, first: int = 0) -> list[str]:
        """Lines for a programmer. The labels are formatted with each position."""
        lines = ["A regression model, written by sklearn-brnn.", self.disclosure]
        lines += ["Outside the training ranges it extrapolates."]
        targets = map(quoted, self.model.target_names)
        for label, each in [(input_label, self.inputs), (output_label, targets)]:
            lines += [f"  {label.format(i)}  {one}" for i, one in enumerate(each, first)]
        if self.with_std:
            lines += ["std has the standard deviation of a new observation of each target."]
        if self.with_holes:
            lines += ["Pass NaN for a blank, and -1 for an unseen level."]
        if self.has_components:
            lines += ["The pipeline's PCA kept no range per input. The model's own inputs spanned:"]
            lines += map(str, self.ranged)
        return lines

    def check_numbers(self, limit: int, form: str) -> None:
        count = sum(int(np.count_nonzero(node.values)) for node in self.nodes)
        self.check(count, limit, "numbers", form)

    def check(self, count: int, limit: int, things: str, form: str) -> None:
        if count > limit:
            advice = "Pass return_std=False for the mean alone, or fit" if self.with_std else "Fit"
            raise TooLargeError(
                f"This model needs {count:,} {things} or more, and the limit for {form} is "
                f"{limit:,}. {advice} a smaller model, with kernel=False or combine='best'."
            )


def describe(estimator: Any, with_std: Any) -> Description:
    if not isinstance(with_std, bool | np.bool_):
        raise ValueError(f"return_std must be True or False. Got {with_std!r}.")
    regressor, named_steps = find_fitted(estimator, BayesianRegularizedMLPRegressor)
    for name, step in named_steps:
        check_step(name, step)
    model, steps = regressor._model, [step for _, step in named_steps]
    has_categories = bool(model.predictive.columns.categorical.any())
    if steps and has_categories:
        raise ValueError("Cannot export categories that pass through a scaler or a PCA.")
    names = input_names(steps[0] if steps else regressor)
    return Description(
        model, steps, names, bool(with_std), model.diagnostics.has_holes or has_categories
    )
