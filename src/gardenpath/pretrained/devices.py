"""Where networks run."""

import torch

from gardenpath.core.errors import InputError


def choose_device(device: str | None) -> str:
    """Check the device that was asked for; by default, take a GPU if there is one."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"--device {device!r} is not available here. Use cpu.") from error
    return device
