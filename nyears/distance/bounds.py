"""A pair's lower and upper bounds, and the other things that its two rows say of its distance."""

import numpy as np
from numba import njit

from nyears.common.prefetch import prefetch, prefetch_row
from nyears.distance.clusters import UNREACHED, Clusters
from nyears.distance.hubs import MOST_HUBS
from nyears.distance.landmarks import DEGREE, LEAST, SKETCH_SIZE, TO_LANDMARK, Landmarks, fingerprint

FEATURE_COUNT = 16
LOWER, UPPER, LOG_LOWER, LOG_UPPER = range(4)
LOOK_AHEAD = 2
_FAST = {"reassoc", "nsz", "contract", "nnan"}


def describe_pairs(landmarks: Landmarks, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Pairs by FEATURE_COUNT, the bounds first. Each pair must be two nodes of one component."""
    features = np.empty((len(source), FEATURE_COUNT), np.float32)
    _describe(landmarks, source, target, features)
    return features


@njit(nogil=True, cache=True, fastmath=_FAST, error_model="numpy")
def _describe(landmarks: Landmarks, source: np.ndarray, target: np.ndarray, features: np.ndarray) -> None:
    direct, traits, sketch, clusters, (starts, numbers, hub_distances) = landmarks
    to_hub = np.full(MOST_HUBS if len(numbers) else 0, np.inf, np.float32)
    for pair in range(len(source)):
        if pair + LOOK_AHEAD < len(source):
            for node in (source[pair + LOOK_AHEAD], target[pair + LOOK_AHEAD]):
                prefetch_row(direct, node)
                prefetch_row(traits, node)
                prefetch_row(sketch, node)
                prefetch_row(clusters.depth, node)
                prefetch_row(clusters.nearer, node)
                prefetch_row(clusters.level, node)
                if len(numbers):
                    prefetch(numbers, starts[node], starts[node + 1])
                    prefetch(hub_distances, starts[node], starts[node + 1])
        one, two = np.uint32(source[pair]), np.uint32(target[pair])
        lower, plain_upper, apart = np.float32(0), np.float32(np.inf), np.float32(0)
        for column in range(direct.shape[1]):
            difference = abs(direct[one, column] - direct[two, column])
            lower, apart = max(lower, difference), apart + difference
            plain_upper = min(plain_upper, direct[one, column] + direct[two, column])
        apart /= np.float32(direct.shape[1])
        upper, routes, detour = plain_upper, 0, np.float32(0)

        if clusters.depth.shape[1]:
            shortest, widest, routes, total, total_apart = _through_clusters(clusters, one, two)
            if shortest < UNREACHED:
                upper, lower = min(upper, np.float32(shortest)), max(lower, np.float32(widest))
                detour = np.float32(total / clusters.depth.shape[1] - upper)
                apart = np.float32(total_apart / clusters.depth.shape[1])
        if len(numbers):
            first, last = np.uint64(starts[one]), np.uint64(starts[one + 1])
            for entry in range(first, last):
                to_hub[numbers[entry]] = hub_distances[entry]
            for entry in range(np.uint64(starts[two]), np.uint64(starts[two + 1])):
                route = to_hub[numbers[entry]] + hub_distances[entry]
                upper = min(upper, route)
                routes += route < np.inf
            for entry in range(first, last):
                to_hub[numbers[entry]] = np.inf
            detour = np.float32(last - first) + np.float32(starts[two + 1] - starts[two])

        shared = 0
        for place in range(SKETCH_SIZE):
            shared += (sketch[one, place] == sketch[two, place]) & (sketch[one, place] != 0)
        (place_one, mark_one), (place_two, mark_two) = fingerprint(one), fingerprint(two)
        linked = int(sketch[one, place_two] == mark_two) + int(sketch[two, place_one] == mark_one)

        lower = min(max(lower, traits[one, LEAST], traits[two, LEAST]), upper)
        log_lower, log_upper = _log1p(lower), _log1p(upper)
        for column, value in enumerate(
            (
                lower,
                upper,
                log_lower,
                log_upper,
                np.sqrt(max(log_upper - log_lower, np.float32(0))),
                (np.float32(1) + upper) / (np.float32(1) + plain_upper),
                apart / (np.float32(1) + upper),
                np.sqrt(np.float32(routes)),
                detour,
                min(traits[one, DEGREE], traits[two, DEGREE]),
                max(traits[one, DEGREE], traits[two, DEGREE]),
                min(traits[one, TO_LANDMARK], traits[two, TO_LANDMARK]),
                max(traits[one, TO_LANDMARK], traits[two, TO_LANDMARK]),
                np.float32(shared > 0),
                np.sqrt(np.float32(shared)),
                np.float32(linked),
            )
        ):
            features[pair, column] = value


@njit(nogil=True, cache=True, inline="always")
def _log1p(value: np.float32) -> np.float32:
    return np.log(np.float32(1) + value)  # several times faster than log1p, and exact enough for an input


@njit(nogil=True, cache=True, inline="always")
def _through_clusters(clusters: Clusters, one: np.uint32, two: np.uint32) -> tuple[int, int, int, int, int]:
    """The shortest route, the best lower bound, how many clusters tie, and the sums of routes and bounds."""
    depth, nearer, level = clusters
    shortest, widest, total, total_apart, tally = UNREACHED, 0, 0, 0, 0
    for column in range(depth.shape[1]):
        here, there = int(np.int64(depth[one, column])), int(np.int64(depth[two, column]))  # signed
        two_less = (nearer[one, column] & nearer[two, column]) != 0
        one_less = (nearer[one, column] & level[two, column]) | (
            level[one, column] & nearer[two, column]
        ) != 0
        route = here + there - int(two_less) - int(one_less)
        # A depth of UNREACHED may stand for a greater one: it still bounds from below, but not from above.
        shortest = min(shortest, route if max(here, there) < UNREACHED else UNREACHED)
        widest = max(widest, abs(here - there))
        total, total_apart = total + min(route, 16), total_apart + abs(here - there)
        tally += 1 << (6 * min(route, 9))  # six bits for each length, to count ties in the same pass
    ties = (tally >> (6 * min(shortest, 9))) & 63
    return shortest, widest, ties, total, total_apart
