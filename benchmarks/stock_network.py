"""The peer of `start_up.py`: Transformers' network on a WAV file, and nothing else.

Arguments: the model's folder, and the file.
"""

import sys
import wave

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC

PIECE_SECONDS = 10  # attention over a whole minute would be slower

network = Wav2Vec2ForCTC.from_pretrained(sys.argv[1]).eval()
with wave.open(sys.argv[2]) as file:
    samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32)
with torch.inference_mode():
    for piece in torch.from_numpy(samples).chunk(-(-len(samples) // (PIECE_SECONDS * 16_000))):
        network((piece[None] - piece.mean()) / piece.std()).logits.log_softmax(-1)
