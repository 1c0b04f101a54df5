"""Which files a model's name stands for. Nothing here needs torch."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gardenpath.core import files
from gardenpath.core.errors import InputError

_DEPTH_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "decoder_layers")


@dataclass(frozen=True)
class ModelSource:
    """A hub model at a commit, or a folder with a digest of its files."""

    name: str
    revision: str
    is_folder: bool
    config: Path = field(compare=False)

    @property
    def depth(self) -> int:
        """The number of the model's blocks."""
        config = files.read_json(self.config)
        config = config.get("text_config") or config
        return next(config[key] for key in _DEPTH_KEYS if key in config)


def locate(model: str) -> ModelSource:
    """Resolve ``NAME``, ``NAME@REVISION`` or a folder. A downloaded copy is preferred."""
    folder = Path(model).expanduser()
    if (folder / "config.json").is_file():
        return ModelSource(str(folder), folder_digest(folder), True, folder / "config.json")
    if folder.is_absolute() or model.startswith("."):
        raise InputError(f"--model {model}: no config.json is there. Name a saved model's folder.")
    return _on_hub(model)


def folder_digest(folder: Path) -> str:
    kinds = (".json", ".safetensors", ".txt", ".model")
    paths = sorted(path for path in folder.iterdir() if path.suffix in kinds)
    return _digest(tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths))


@cache
def _digest(state: tuple[tuple[Path, int, int], ...]) -> str:
    total = hashlib.sha256()
    for path, _, _ in state:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return "sha256:" + total.hexdigest()


def _on_hub(model: str) -> ModelSource:
    import huggingface_hub as hub

    name, _, revision = model.partition("@")
    try:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision or None)
        if not isinstance(config, str):
            config = hub.hf_hub_download(name, "config.json", revision=revision or None)
    except Exception as error:  # The hub client raises many unrelated types.
        raise unavailable(model, error) from error
    return ModelSource(name, Path(config).parent.name, False, Path(config))


def unavailable(model: str, error: Exception) -> InputError:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0]
    return InputError(
        f"The model {model!r} cannot be loaded: {reason}\nA model is a name on huggingface.co with "
        "safetensors weights, or a folder that holds one. A name's first use needs a network "
        "connection; to work without, copy HF_HOME from a machine that has used it."
    )
