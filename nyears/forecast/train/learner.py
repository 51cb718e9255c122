"""One cycle of fastai training over a pool of examples."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from nyears.common.errors import NYearsError, require_extra
from nyears.common.process_settings import quiet_torch_imports
from nyears.common.progress import progress
from nyears.forecast.model.config import ForecastConfig
from nyears.forecast.model.networks import ACTIVITY, Network, make_network
from nyears.forecast.train.checkpoint import Checkpoint
from nyears.forecast.train.examples import Pool
from nyears.forecast.train.processes import process_count, process_index

with quiet_torch_imports():
    import fastai.callback.schedule  # noqa: F401  (adds Learner.fit_one_cycle)
    from fastai.callback.core import Callback, CancelBackwardException, CancelFitException, TrainEvalCallback
    from fastai.callback.fp16 import MixedPrecision
    from fastai.data.core import DataLoaders
    from fastai.data.load import DataLoader
    from fastai.learner import Learner, Recorder
    from fastai.metrics import AccumMetric
    from fastai.optimizer import OptimWrapper

ROUNDS = 8  # fastai epochs; each ends in a checkpoint
BATCH_SIZE, MOST_GPU_STEPS = 512, 700
SLOW_RATE = 0.05
BIAS_GAIN = 3  # the biases may have far to go, and Adam's steps are of one size


class _WithBiases(nn.Module):
    """Gives each group its own base rates, so that the network learns only what tells pairs apart."""

    def __init__(self, network: Network, groups: int) -> None:
        super().__init__()
        self.network, self.biases = network, nn.Parameter(torch.zeros(groups, 1 + ACTIVITY))

    def forward(self, images: Tensor, groups: Tensor) -> Tensor:
        logits, activity = self.network.with_activity(images)
        bias = BIAS_GAIN * nn.functional.embedding(groups, self.biases)
        logits = logits[:, None] + bias[:, :1]
        return (
            logits if activity is None else torch.cat([logits, (activity + bias[:, None, 1:]).flatten(1)], 1)
        )


def corrected_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy with the sampling offset added, plus the error in each end's own forecast."""
    label, offset, new_links = targets[:, 0], targets[:, 1], targets[:, 2:]
    loss = cross_entropy(predictions[:, 0] + offset, label)
    if predictions.shape[1] == 1:
        return loss
    count, any_link = predictions[:, 1:].unflatten(1, (2, ACTIVITY)).unbind(2)
    error = (count - new_links.log1p()) ** 2 / 4 + cross_entropy(
        any_link, new_links.clamp(max=1), reduction="none"
    )
    # A positive's ends are active by definition, so only the negatives' teach.
    return loss + (error * (1 - label[:, None])).mean()


class _Batches:
    """A dataset whose items are whole batches."""

    def __init__(self, pool: Pool | None, rows: Tensor) -> None:
        self.pool, self.rows = pool, rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        assert self.pool is not None
        return self.pool.batch(self.rows[index])


def batch_rows(count: int, samples: int, batch_size: int, seed: int) -> Tensor:
    """This process's share of shuffled passes over `count` examples, as `[ROUNDS, steps, batch_size]`."""
    shape = (
        ROUNDS,
        max(1, round(samples / (ROUNDS * process_count() * batch_size))),
        process_count(),
        batch_size,
    )
    rng, needed = np.random.default_rng(seed), int(np.prod(shape))
    order = np.concatenate([rng.permutation(count) for _ in range(-(-needed // count))])
    return torch.from_numpy(order[:needed].reshape(shape)[:, :, process_index()])


class _Rounds(Callback):
    """Gives each round its batches and seed, so that a resumed run repeats an unbroken one."""

    order = 80

    def __init__(self, rows: Tensor, seed: int, bar: Any, save: Callable[[int], None]) -> None:
        self.rows, self.seed, self.bar, self.save_round = rows, seed, bar, save

    def before_train(self) -> None:
        self.dls.train.dataset.rows = self.rows[self.epoch]
        torch.manual_seed(hash((self.seed, self.epoch, process_index())))

    def after_step(self) -> None:
        self.bar.update(self.rows.shape[2])

    def after_validate(self) -> None:
        if not self.recorder.smooth_loss.value.isfinite():
            raise CancelFitException  # fastai would rewrite the message of any other error
        if (auc := self.metrics[0].value) is not None:
            self.bar.set_postfix(AUC=f"{auc:.3f}", refresh=False)
        self.save_round(self.epoch + 1)


class _Accelerated(Callback):
    """As fastai's DistributedTrainer, which cannot run on CPUs or on ready-made batches."""

    order = 11

    def __init__(self, accelerator: Any) -> None:
        self.accelerator = accelerator

    def before_fit(self) -> None:
        self.learn.model = self.accelerator.prepare(self.learn.model)

    def before_backward(self) -> None:
        self.accelerator.backward(self.learn.loss_grad)
        raise CancelBackwardException


def _optimiser(model: _WithBiases, config: ForecastConfig) -> tuple[OptimWrapper, np.ndarray]:
    """AdamW that decays only matrices, and each parameter group's peak rate."""
    slow, groups, rates = set(model.network.slow_parameters()), [], []
    for is_slow in (False, True):
        for decays in (False, True):
            chosen = [p for p in model.parameters() if (p in slow) == is_slow]
            if chosen := [p for p in chosen if (p.ndim > 1 and p is not model.biases) == decays]:
                groups.append({"params": chosen, "weight_decay": config.training.weight_decay * decays})
                rates.append(config.training.learning_rate * (SLOW_RATE if is_slow else 1))
    return OptimWrapper(opt=torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)), np.array(rates)


def train_network(
    pool: Pool,
    samples: int,
    config: ForecastConfig,
    *,
    stage: str = "Training",
    watched: Pool | None = None,
    checkpoint: Checkpoint | None = None,
    build: Callable[[ForecastConfig, tuple[int, int, int]], Network] = make_network,
) -> Network:
    """Train a new network on `samples` of the pool's pairs. The AUC on `watched` is only displayed."""
    callbacks: list[Callback] = [TrainEvalCallback(), Recorder()]
    if process_count() > 1:
        require_extra("accelerate", "accelerate")
        from accelerate import Accelerator

        callbacks.append(_Accelerated(Accelerator(cpu=pool.device == "cpu")))
    if pool.device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)  # a T4 only emulates it, slowly
        callbacks.append(MixedPrecision("bf16" if native else "fp16"))

    # A GPU's step costs the same whatever its size.
    usual = max(BATCH_SIZE, samples // MOST_GPU_STEPS // 64 * 64) if pool.device == "cuda" else BATCH_SIZE
    size = config.training.batch_size or usual
    rows = batch_rows(len(pool), samples, size, config.seed).to(pool.device)
    checks = batch_rows(len(watched), ROUNDS * size, size, 0)[:, 0] if watched else torch.empty(0)
    loaders = [DataLoader(_Batches(*part), bs=None) for part in ((pool, rows[0]), (watched, checks))]

    with torch.random.fork_rng([torch.cuda.current_device()] if pool.device == "cuda" else []):
        torch.manual_seed(config.seed)
        network = build(config, pool.shape).to(pool.device)
        sample = min(20_000, (1 << 25) // int(np.prod(pool.shape)))
        network.adapt(pool.batch(torch.randperm(len(pool))[:sample])[0])
        model = _WithBiases(network, pool.group_count).to(pool.device)
        optimiser, rates = _optimiser(model, config)
        done = checkpoint.restore(stage, model, optimiser.opt) if checkpoint else 0

        def save(rounds: int) -> None:
            if checkpoint:
                checkpoint.save(stage, rounds, model, optimiser.opt)

        with progress(stage, total=rows[done:].numel(), unit="pairs") as bar:
            learner = Learner(
                DataLoaders(*loaders, device=pool.device),
                model,
                loss_func=corrected_loss,
                metrics=AccumMetric(_auc, flatten=False),
                cbs=[*callbacks, _Rounds(rows, config.seed, bar, save)],
                default_cbs=False,
            )
            learner.opt = optimiser
            with learner.no_logging():
                learner.fit_one_cycle(ROUNDS, rates, pct_start=0.1, moms=(0.9, 0.9, 0.9), start_epoch=done)
    if done < ROUNDS and not learner.recorder.smooth_loss.value.isfinite():
        raise NYearsError("training diverged; lower training.learning_rate")
    return network.eval()


def _auc(predictions: Tensor, targets: Tensor) -> float:
    return float(roc_auc_score(targets[:, 0], predictions[:, 0].nan_to_num()))


def pool_logits(network: Network, pool: Pool, batch_size: int) -> np.ndarray:
    with torch.inference_mode():
        parts = [network(pool.batch(rows)[0]) for rows in torch.arange(len(pool)).split(batch_size)]
    return torch.cat(parts).cpu().numpy()
