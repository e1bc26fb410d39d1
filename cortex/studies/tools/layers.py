"""The `layers` setting, whose choices depend on the features."""

from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from cortex.encoders.representation import in_order
from cortex.settings import OneOrMore


def _known(names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    return in_order(info.data["features"], names) if "features" in info.data else names


Layers = Annotated[OneOrMore[str], AfterValidator(_known)]
