"""How far a student's logits are from those that it is taught."""

from typing import Any

import keras
from keras import ops

_TEMPERATURE = 2.0
_ATTACK_KIND_WEIGHT = 0.4


def logit_distance(teacher_logits: Any, logits: Any) -> Any:
    """Matching logits, not only their order, puts both of a bundle's stages on one scale."""
    gap = logits - teacher_logits
    return keras.losses.huber(ops.zeros_like(gap), gap - ops.mean(gap, -1, keepdims=True))


def softened_divergence(teacher_logits: Any, logits: Any) -> Any:
    """Of the chances of live. Where crops that look alike are taught differently, this lowers the score by the share
    of attacks among them; a distance between logits would side with the majority, and pass them all.
    """
    taught, given = ((own[:, 0] - ops.logsumexp(own[:, 1:], 1)) / _TEMPERATURE for own in (teacher_logits, logits))
    divergence = ops.softplus(given) - ops.softplus(taught) - ops.sigmoid(taught) * (given - taught)
    return _TEMPERATURE**2 * divergence + _ATTACK_KIND_WEIGHT * logit_distance(teacher_logits[:, 1:], logits[:, 1:])
