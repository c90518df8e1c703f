"""What every wrapper shares."""

from typing import TYPE_CHECKING, cast

from mycomodel.config import GenerativeModelConfig
from mycomodel.generation import GenerativeModel

if TYPE_CHECKING:
    from mycomodel.model import Model
    from mycomodel.providers.capabilities import Capabilities


class Wrapper:
    """What a wrapper of one model shows of it."""

    _model: GenerativeModel

    @property
    def config(self) -> GenerativeModelConfig | None:
        """The configuration behind it, if there is just one."""
        config = getattr(self._model, "config", None)
        return config if isinstance(config, GenerativeModelConfig) else None

    @property
    def capabilities(self) -> "Capabilities":
        """Those of the model inside. `AttributeError` if that has none, as a fallback."""
        return cast("Model", self._model).capabilities


def wrappable(model: GenerativeModel) -> GenerativeModel:
    """Refuse now what would fail only at a call, which for a fallback may be weeks later."""
    if getattr(model, "is_blocking", False):
        raise TypeError("blocking goes outermost, as in blocking(with_retry(model))")
    if not callable(getattr(model, "generate", None)):
        raise TypeError(f"expected a model, not {type(model).__name__}")
    return model
