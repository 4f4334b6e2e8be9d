"""How bright the parts of a rendered eye are, in near infrared or in visible light."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

Light: TypeAlias = Literal["infrared", "visible"]


@dataclass(frozen=True)
class Tones:
    """Brightness from 0 to 1. Skin and sclera may be overexposed."""

    skin: float
    sclera: float
    iris: float
    pupil: float

    @classmethod
    def draw(
        cls, person: np.random.Generator, shot: np.random.Generator, light: Light, difficulty: float
    ) -> Self:
        sclera = shot.uniform(0.62 - 0.25 * difficulty, 0.88)
        complexion = person.random()
        pigment = person.random()
        if light == "visible":  # melanin, which near infrared passes through, darkens skin and iris
            skin = sclera * (0.25 + 0.95 * complexion)
            iris = sclera * (0.07 + 0.55 * pigment**3)
            pupil = iris * shot.uniform(0.2, 0.7 + 0.3 * difficulty) * (1 - 0.6 * pigment**3)
            return cls(skin, sclera, iris, pupil)
        skin = sclera * (1.15 + 0.35 * difficulty - (0.4 + 0.7 * difficulty) * complexion)
        iris = sclera * (0.62 + 0.55 * difficulty**2 - (0.2 + 0.75 * difficulty**2) * pigment)
        pupil = iris * shot.uniform(0.03, 0.25 + 0.45 * difficulty)
        if shot.random() < 0.12 * (difficulty - 0.5):  # a lamp on the lens's axis lights the retina
            pupil = min(1.0, iris * shot.uniform(1.4, 2.5))
        return cls(skin, sclera, iris, pupil)

    @classmethod
    def draw_varied(cls, rng: np.random.Generator, light: Light, difficulty: float) -> Self:
        """Also pale irises and dull scleras, but always a pupil that can be told from its iris."""
        if light == "infrared":
            return cls.draw(rng, rng, light, min(difficulty, 0.8))
        skin = rng.uniform(0.25, 0.9)
        sclera = min(rng.uniform(0.7, 1.15) * (0.22 + 0.7 * skin), 0.95)
        iris = max(0.13, sclera * rng.uniform(0.18, 0.85) * rng.uniform(0.6, 1))
        return cls(skin, sclera, iris, iris * rng.uniform(0.08, 0.55))

    def without_pupil(self, rng: np.random.Generator) -> Self:
        """The iris as dark as a pupil, or now and then clouded grey."""
        is_clouded = rng.random() < 0.2
        share = rng.uniform(0.35, 0.7) if is_clouded else rng.uniform(0.03, 0.28)
        return replace(self, iris=share * self.sclera, pupil=share * self.sclera)
