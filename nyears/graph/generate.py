"""Seeded, synthetic graphs that grow the way real ones do: for the demo, tests and pretraining."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from nyears.graph.names import encode_names
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import DAY, YEAR, cutoff_after

FIELDS = (
    "batteries catalysts polymers membranes proteins enzymes genomes vaccines neurons retinas cameras lasers "
    "qubits circuits compilers databases networks robots drones turbines glaciers oceans forests soils"
)
QUALITIES = (
    "adaptive ancient artificial coastal compact coupled dense distributed dynamic efficient elastic "
    "embedded flexible folded hybrid layered living magnetic microbial miniature mobile modular noisy "
    "optical organic parallel passive polar porous printed programmable quantum recycled resilient "
    "reversible robust scalable self-healing silent smart soft solar sparse stable synthetic thermal "
    "tunable urban virtual wearable"
)
STEPS = 240
PARTNERS_REMEMBERED = 12


class Process(NamedTuple):
    """How a generated graph grows. Nodes sit on a ring of subjects, and events are small groups of them."""

    growth: float = 1.5  # the log of how much busier the end is than the start
    group_size: float = 2.8  # mean members of an event; every two of them link
    inequality: float = 0.9  # spread of the nodes' log fitness
    lifetime: float = 0.8  # median active life, as a share of the whole history
    fading: float = 0.3  # the power by which activity falls with age
    drift: float = 0.08  # wander of log activity at each step
    attachment: float = 0.35  # the power by which past links bring new ones
    repeat: float = 0.15  # chance that a member is a recent partner,
    closure: float = 0.2  # or a partner's partner,
    local: float = 0.55  # or from a nearby subject; otherwise anyone
    reach: float = 0.015  # how far "nearby" is, as a share of the ring
    hub_pull: float = 1.0  # above 1, busy nodes join others' events more than they start their own


TOPICS = Process()


def generate_graph(
    nodes: int = 1200, events: int = 40_000, *, years: float = 15, seed: int = 0, process: Process = TOPICS
) -> TemporalGraph:
    """A growing, clustered graph of up to `nodes` topics and about `events` links, ending in 2024."""
    rng = np.random.default_rng(seed)
    pace = np.exp(process.growth * np.arange(STEPS) / STEPS)
    pace /= pace.sum()
    birth = rng.choice(STEPS, nodes, p=pace) * (rng.random(nodes) > 0.05)
    death = birth + STEPS * process.lifetime * rng.lognormal(0, 1.2, nodes)
    fitness = rng.lognormal(0, process.inequality, nodes)
    quota = (pace.cumsum() * events).round().astype(np.int64)
    source, target, when = _grow(rng, birth, death, fitness, quota, process)
    end = cutoff_after("2024-12-31")
    time = np.minimum((end - (1 - when) * years * YEAR) // DAY * DAY, end - DAY).astype(np.int64)
    names, (number,) = encode_names(pa.array(topic_names(nodes)))
    return TemporalGraph(names, number[source], number[target], time)


def topic_names(count: int) -> list[str]:
    """Distinct names, such as "solar membranes". Neighbours on the ring share a field."""
    fields, qualities = FIELDS.split(), QUALITIES.split()
    per_field = -(-count // len(fields))
    names = []
    for node in range(count):
        field, place = divmod(node, per_field)
        series, quality = divmod(place, len(qualities))
        suffix = f" {series + 1}" if series else ""
        names.append(f"{qualities[(7 * quality + 3 * field) % len(qualities)]} {fields[field]}{suffix}")
    return names


@njit(cache=True)
def _grow(
    rng: np.random.Generator,
    birth: np.ndarray,
    death: np.ndarray,
    fitness: np.ndarray,
    quota: np.ndarray,
    process: Process,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, events = len(birth), quota[-1]
    source, target, when = np.empty(events, np.int32), np.empty(events, np.int32), np.empty(events)
    partners, met = np.zeros((nodes, PARTNERS_REMEMBERED), np.int32), np.zeros(nodes, np.int64)
    mood, group, count = np.zeros(nodes), np.empty(64, np.int32), 0
    for step in range(len(quota)):
        mood = 0.97 * mood + process.drift * rng.standard_normal(nodes)
        alive = (birth <= step) & (step <= death)
        activity = fitness * np.exp(mood) * (1 + met) ** process.attachment
        activity = alive * activity / (2 + np.abs(step - birth)) ** process.fading + 1e-9
        starters, joiners = activity.cumsum(), (activity**process.hub_pull).cumsum()
        while count < quota[step]:
            moment = (step + rng.random()) / len(quota)
            group[0] = np.searchsorted(starters, rng.random() * starters[-1])
            for size in range(1, min(2 + rng.poisson(process.group_size - 2), len(group))):
                group[size] = _joiner(
                    rng, group[rng.integers(0, size)], joiners, alive, partners, met, process
                )
                for other in group[:size]:
                    if other != group[size] and count < events:
                        source[count], target[count], when[count] = other, group[size], moment
                        count += 1
                        for one, two in ((other, group[size]), (group[size], other)):
                            partners[one, met[one] % PARTNERS_REMEMBERED] = two
                            met[one] += 1
    return source, target, when


@njit(cache=True)
def _joiner(
    rng: np.random.Generator,
    host: int,
    joiners: np.ndarray,
    alive: np.ndarray,
    partners: np.ndarray,
    met: np.ndarray,
    process: Process,
) -> int:
    choice, node = rng.random(), host
    if choice < process.repeat + process.closure and met[host]:
        for _ in range(1 if choice < process.repeat else 2):
            node = partners[node, rng.integers(0, min(met[node], PARTNERS_REMEMBERED))]
        if alive[node] and node != host:
            return node
    place = rng.random()
    if choice < process.repeat + process.closure + process.local:
        place = (joiners[host] / joiners[-1] + process.reach * rng.standard_cauchy()) % 1
    return int(np.searchsorted(joiners, place * joiners[-1]))
