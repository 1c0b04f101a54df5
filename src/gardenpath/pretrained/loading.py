"""Pretrained weights and tokenisers, loaded without pickle or remote code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import safetensors
import torch
import transformers

from gardenpath.core.errors import InputError
from gardenpath.pretrained.source import ModelSource, unavailable


def load_pretrained(
    source: ModelSource,
    kind: Any,
    *,
    unused: tuple[str, ...] = (),
    adjust: Callable[[Any], None] = lambda config: None,
    reader: Any = transformers.AutoTokenizer,
) -> tuple[Any, Any]:
    """Return a frozen float32 network and its tokeniser, or another ``reader``.

    ``adjust`` may change the configuration first. Only ``unused`` parts may lack weights.
    """
    options = {"trust_remote_code": False} | (
        {} if source.is_folder else {"revision": source.revision}
    )
    try:
        with _quietly():
            tokenizer = reader.from_pretrained(source.name, **options)
            adjust(config := transformers.AutoConfig.from_pretrained(source.name, **options))
            network, report = kind.from_pretrained(
                source.name,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **options,
            )
    except InputError:
        raise
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise unavailable(source.name, error) from error
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise unavailable(source.name, ValueError(f"it has no trained weights for {missing[0]}."))
    vocabulary = getattr(tokenizer, "tokenizer", tokenizer)
    if len(vocabulary) <= len(vocabulary.all_special_ids) + 1:
        raise unavailable(source.name, ValueError("it has no tokeniser files."))
    return network.eval().requires_grad_(False), tokenizer


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the progress bar and the list of unused weights; missing ones are an error."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, arguments, options: bar(*arguments, **options | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)
