"""A score or a threshold, as files may hold it."""

from typing import Annotated

import msgspec

Fraction = Annotated[float, msgspec.Meta(gt=0, lt=1)]
