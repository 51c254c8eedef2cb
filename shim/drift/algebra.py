"""Whether counts can be told apart by their effects. "The result changed" is not enough: a sum changes too."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import lcm

Vector = Mapping[str, Fraction]


def _less(left: Vector, right: Vector, factor: Fraction) -> dict[str, Fraction]:
    difference = {key: left.get(key, Fraction()) - factor * right.get(key, Fraction()) for key in {*left, *right}}
    return {key: value for key, value in difference.items() if value}


def dependencies(effects: Mapping[str, Vector]) -> Iterator[dict[str, int]]:
    """Each way to change some counts so that their effects cancel, by Gaussian elimination.

    A count with no effect at all comes alone.
    """
    basis: list[tuple[str, Vector, Vector]] = []
    for name, effect in effects.items():
        mix: Vector = {name: Fraction(1)}
        for pivot, known_effect, known_mix in basis:
            if pivot in effect:
                factor = effect[pivot] / known_effect[pivot]
                effect, mix = _less(effect, known_effect, factor), _less(mix, known_mix, factor)
        if effect:
            basis.append((min(effect), effect, mix))
        else:
            scale = lcm(*(amount.denominator for amount in mix.values()))
            yield {count: int(amount * scale) for count, amount in sorted(mix.items())}
