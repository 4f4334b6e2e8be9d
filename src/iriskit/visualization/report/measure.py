"""The mean and the extremes of any number of values, without keeping them."""

import math
from dataclasses import dataclass


@dataclass
class Measure:
    count: int = 0
    total: float = 0
    lowest: float = math.inf
    highest: float = -math.inf

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    def add(self, value: float | None) -> None:
        if value is not None:
            self.count += 1
            self.total += value
            self.lowest = min(self.lowest, value)
            self.highest = max(self.highest, value)

    def merge(self, other: "Measure") -> None:
        self.count += other.count
        self.total += other.total
        self.lowest = min(self.lowest, other.lowest)
        self.highest = max(self.highest, other.highest)
