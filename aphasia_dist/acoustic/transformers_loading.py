"""Loading a CTC network with Transformers, so that it fetches and runs no code."""

from pathlib import Path
from typing import Any

import torch
import transformers

from aphasia_dist.problems import UserError


def stored_config(folder: Path, **changes: Any) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False, **changes)
    config._attn_implementation = None  # a folder's own choice may name a kernel on the hub
    return config


def stored_network(folder: Path, config: Any, title: str, has_head: bool = True) -> Any:
    """In fp32. `title` names it in an error. Unless it `has_head`, it gets a random one."""
    transformers.logging.disable_progress_bar()
    network, loading = transformers.AutoModelForCTC.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        trust_remote_code=False,
        use_kernels=False,  # else, once on a GPU, it downloads its activations from the hub
        ignore_mismatched_sizes=not has_head,
        output_loading_info=True,
    )
    # Transformers fills in at random whatever is missing.
    missing = [key for key in loading["missing_keys"] if has_head or not key.startswith("lm_head")]
    if missing:
        raise UserError(f"{title} lacks weights, such as {min(missing)}")
    return network
