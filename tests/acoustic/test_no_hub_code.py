import json
from pathlib import Path

from aphasia_dist.acoustic.backbone import any_backbone
from aphasia_dist.acoustic.checkpoint import find_checkpoint


def test_transformers_takes_no_kernel_from_the_hub(save_network):
    folder = Path(save_network(hidden_size=32, intermediate_size=32, conv_dim=[16] * 7))
    config = json.loads((folder / "config.json").read_text())
    config["attn_implementation"] = "kernels-community/flash-attn2"
    (folder / "config.json").write_text(json.dumps(config))
    network = any_backbone(find_checkpoint(str(folder))).network()
    assert network.config._attn_implementation == "sdpa"
    # With kernels on, this asks the hub's list for those of the new device.
    assert not network.to("meta").train().use_kernels
