"""Many dimensions laid flat, for a map of what lies near what."""

import numpy as np

BULK = 5, 95  # the percentiles between which a map is true to scale
RIM = 0.15  # beyond them, all the rest fits in this share of their distance


def map_places(points: np.ndarray) -> np.ndarray:
    """Rows x their first two principal components, stretched to whole numbers from 0 to 999.

    Far rows are first drawn in to the bulk's radius, so that they cannot claim a component, and on each component
    those beyond the bulk are squeezed into a rim, in their order, so that they cannot flatten the rest.
    """
    centred = points - np.median(points, axis=0)
    radii = np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)
    tamed = centred * np.minimum(1, np.percentile(radii, BULK[1], method="lower") / radii)
    tamed -= tamed.mean(axis=0)
    axes = np.linalg.eigh(tamed.T @ tamed)[1][:, ::-1][:, :2]
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)  # a component's sign is arbitrary; fix it
    places = np.pad(centred @ axes, [(0, 0), (0, 2 - axes.shape[1])])
    low = np.percentile(places, BULK[0], axis=0, method="higher")
    high = np.percentile(places, BULK[1], axis=0, method="lower")
    inside, rim = places.clip(low, high), (RIM * (high - low)).clip(min=1e-9)
    places = inside + rim * np.tanh((places - inside) / rim)
    return np.round(999 * (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(min=1e-9)).astype(int)
