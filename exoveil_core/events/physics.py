"""What a dip's depth and duration would mean on this star. Unknown stays NaN."""

import numpy as np
from numpy.typing import ArrayLike

from exoveil_core.curves.host import Host

EARTH_CROSSES_SUN_HOURS = 13.0


def physical_features(depth: ArrayLike, hours: ArrayLike, host: Host) -> dict[str, np.ndarray]:
    radius, density = (known.value if known else np.nan for known in (host.radius, host.density))
    return {
        "depth": np.asarray(depth),
        "implied_radius": np.sqrt(depth) * radius,  # solar radii
        # The period of a circular orbit across the star's middle: a shorter one is unlikely.
        "implied_years": (np.asarray(hours) / EARTH_CROSSES_SUN_HOURS) ** 3 * density,
    }
