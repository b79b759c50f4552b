"""What `multi_gpu_train.json` names."""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def join_processes() -> torch.device:
    """Join the group that `torchrun` started, and return this process's own GPU, or else the CPU."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if not dist.is_initialized():
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    return device


def replicate(network: nn.Module, device: torch.device) -> DistributedDataParallel:
    return DistributedDataParallel(network, device_ids=[device] if device.type == "cuda" else None)


def share_statistics(network: nn.Module) -> None:
    """Batch norm's running statistics drift apart between processes; take the first one's."""
    if dist.is_initialized():
        for buffer in network.buffers():
            dist.broadcast(buffer, src=0)
