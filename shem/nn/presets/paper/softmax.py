"""A full softmax over many words that keeps one table of logits, where autograd would keep three."""

from typing import Any

import torch
from torch import Tensor

from shem.nn.layers import pick, wide_linear


class _LogProbability(torch.autograd.Function):
    """The table is turned in place into its own gradient, on a processor one chain at a time, in cache."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        table, results = wide_linear(states, weight), []
        chains = 1 if table.is_cpu else len(table)
        for logits, shift, wanted in zip(
            *(part.split(chains) for part in (table, bias, targets)), strict=True
        ):
            log_probabilities = logits.float().add_(shift[:, None]).log_softmax(-1)
            results.append(pick(log_probabilities, wanted))
            if any(ctx.needs_input_grad):
                # The floor keeps subnormal numbers, which are slow, out of the products.
                logits.copy_(log_probabilities.clamp_(min=-60).exp_())
                logits.scatter_(-1, wanted[..., None], results[-1].expm1()[..., None].to(logits.dtype))
        ctx.save_for_backward(states, weight, table)
        return torch.cat(results)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        states, weight, table = ctx.saved_tensors
        scale = -upstream[..., None].to(table.dtype)
        of_weight = table.flatten(0, 1).T @ (states * scale).flatten(0, 1)
        return (table @ weight) * scale, of_weight, (scale.mT @ table)[:, 0], None


def token_log_probability(states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """[B, L] of `targets`, under the logits `states` [B, L, D] × `weight` [V, D] + `bias` [B, V]."""
    device = states.device.type
    dtype = (
        torch.get_autocast_dtype(device) if device != "meta" and torch.is_autocast_enabled(device) else None
    )
    return _LogProbability.apply(states.to(dtype), weight.to(dtype), bias.float(), targets)
