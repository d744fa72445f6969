"""Choosing where, and in what arithmetic, a recognizer runs."""

from collections.abc import Sequence

import torch

from aphasia_dist.problems import UserError


def chosen_device(device: str) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("--device cuda was asked for, but torch finds no GPU")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def device_beside_training(device: str) -> str:
    """For the steps before and after one. On a cluster, its GPUs may all be on other nodes."""
    return chosen_device("auto" if device == "cuda" else device)


def float_precisions(device: str) -> list[str]:
    """Fastest first."""
    if device == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(False)
    else:
        has_bf16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return ["bf16"] * has_bf16 + ["fp32"]


def has_int8_products() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx2")) and torch.backends.mkldnn.is_available()


def largest_weight_code() -> int:
    """Without VNNI, each two int8 products are summed in 16 bits, and must not overflow."""
    has = torch.cpu.get_capabilities().get
    return 127 if has("avx512_vnni") or has("avx_vnni") else 64


def chosen_precision(precision: str, usable: Sequence[str], device: str) -> str:
    if precision != "auto" and precision not in usable:
        raise UserError(
            f"--precision {precision} does not run this recognizer on this {device}: "
            f"choose from {', '.join(usable)}"
        )
    return usable[0] if precision == "auto" else precision
